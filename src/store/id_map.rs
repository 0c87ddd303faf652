//! A fixed map from ids to small numbers, read without a branch.

use std::sync::Arc;

use super::Id;

const LANES: usize = 8;
/// With this many to a bucket on average, about one bucket in a hundred is full.
const LOAD: usize = 3;

/// One cache line, which the compiler searches with a few vector instructions.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    ids: [Id; LANES],
    values: [u32; LANES],
}

/// Zero is the value of every id that is not in the map.
///
/// Whether a tool is granted is close to a coin toss, so a lookup that branches on it, as a hash
/// table's does, would be mispredicted once for each grant.
#[derive(Clone)]
pub(crate) struct IdMap(Arc<[Bucket]>);

impl Default for IdMap {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<IdMap> =
            std::sync::LazyLock::new(|| IdMap(Arc::new([Bucket::default()])));
        EMPTY.clone()
    }
}

impl IdMap {
    /// No value may be zero. For a repeated id, `choose` gets the earlier and the later value.
    pub fn new(pairs: &[(Id, u32)], mut choose: impl FnMut(usize, u32, u32) -> u32) -> Self {
        let count = match pairs.len() {
            0 => return Self::default(),
            1..LANES => 1,
            many => many.div_ceil(LOAD),
        };
        let mut shared: Arc<[Bucket]> = std::iter::repeat_n(Bucket::default(), count).collect();
        let buckets = Arc::make_mut(&mut shared);
        for (position, &(id, value)) in pairs.iter().enumerate() {
            let mut at = home(id, count);
            loop {
                let Bucket { ids, values } = &mut buckets[at];
                if let Some(lane) = (0..LANES).find(|&i| values[i] == 0 || ids[i] == id) {
                    ids[lane] = id;
                    values[lane] = match values[lane] {
                        0 => value,
                        earlier => choose(position, earlier, value),
                    };
                    break;
                }
                at = (at + 1) % count;
            }
        }
        Self(shared)
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> u32 {
        let at = home(id, self.0.len());
        match self.0[at].get(id) {
            (value, true) => value,
            _ => self.get_overflowed(id, at),
        }
    }

    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.get(id) != 0
    }

    #[cold]
    fn get_overflowed(&self, id: Id, full: usize) -> u32 {
        let later = self.0[full + 1..].iter().chain(&self.0[..full]);
        let found = later.map(|bucket| bucket.get(id)).find(|&(_, sure)| sure);
        found.map_or(0, |(value, _)| value)
    }

    /// In no useful order.
    pub fn iter(&self) -> impl Iterator<Item = (Id, u32)> {
        let lanes = self.0.iter().flat_map(|b| b.ids.into_iter().zip(b.values));
        lanes.filter(|&(_, value)| value != 0)
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.iter().map(|(id, _)| id)
    }

    /// About how many ids it holds.
    pub fn size(&self) -> usize {
        self.0.len() * LOAD
    }
}

impl Bucket {
    /// The value, and whether that is final: a full bucket may have passed the id to the next.
    #[inline(always)]
    fn get(&self, id: Id) -> (u32, bool) {
        let mut value = 0;
        for lane in 0..LANES {
            value |= self.values[lane] & u32::from(self.ids[lane] == id).wrapping_neg();
        }
        (value, self.values[LANES - 1] == 0 || value != 0)
    }
}

/// Fibonacci hashing, which spreads the runs and strides that dense ids come in.
#[inline(always)]
fn home(id: Id, buckets: usize) -> usize {
    ((u64::from(id.wrapping_mul(0x9e37_79b9)) * buckets as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_share_a_bucket_are_all_found() {
        for bucket in [0, 13] {
            let crowd: Vec<Id> = (0..)
                .filter(|&id| home(id, 14) == bucket)
                .take(50)
                .collect();
            let pairs: Vec<_> = crowd[..40].iter().map(|&id| (id, id + 1)).collect();
            let map = IdMap::new(&pairs, |_, _, _| unreachable!());
            assert!(pairs.iter().all(|&(id, value)| map.get(id) == value));
            assert!(crowd[40..].iter().all(|&id| map.get(id) == 0));
            assert_eq!(map.iter().count(), 40);
        }
    }
}
