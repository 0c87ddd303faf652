//! Records with a name and a dense id.

use std::{hint::black_box, ops::Index, sync::Arc};

use hashbrown::HashTable;

use super::key::{Key, Seed};
use super::{Id, Slots};

/// The most names in a shard of the index, on average. Adding a name copies one shard.
const SHARD: usize = 1536;
/// An index of one shard has room for this many times its names.
const SPARSE: usize = 4;

pub(crate) trait Named: Clone {
    fn name(&self) -> &str;

    /// Records in different spaces may have the same name.
    fn space(&self) -> u32 {
        0
    }
}

/// An id stays the same while its record is replaced, and is used again once that is removed.
#[derive(Clone)]
pub(crate) struct Table<T, const N: usize> {
    records: Slots<Option<T>, N>,
    /// A power of two of them. The seed is random, so that chosen names cannot flood one.
    shards: Arc<[Arc<HashTable<Id>>]>,
    seed: Seed,
    len: u32,
    /// A stack of the ids below `end` that have no record.
    free: Slots<Id, 256>,
    end: Id,
}

impl<T, const N: usize> Default for Table<T, N> {
    fn default() -> Self {
        Self {
            records: Slots::default(),
            shards: Arc::new([Arc::default()]),
            seed: Seed::default(),
            len: 0,
            free: Slots::default(),
            end: 0,
        }
    }
}

impl<T: Named, const N: usize> Table<T, N> {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// One more than the highest id ever given out.
    pub fn end(&self) -> Id {
        self.end
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.records.get(id)?.as_ref()
    }

    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<(Id, &T)> {
        self.find_in(0, name)
    }

    /// One guess is nearly always right. Trying it outside the loop keeps the name in registers,
    /// and halves the instructions of a lookup.
    #[inline(always)]
    pub fn find_in(&self, space: u32, name: &str) -> Option<(Id, &T)> {
        let key = Key::new(name);
        let guess = self.guess(key.hash(space, &self.seed));
        (guess.and_then(|&id| self.confirm(id, space, key))).or_else(|| self.search(space, name))
    }

    #[inline(always)]
    fn guess(&self, hash: u64) -> Option<&Id> {
        let home = |shard: &HashTable<Id>| hash as usize & (shard.num_buckets() - 1);
        match &*self.shards {
            // It is kept sparse, so few ids have been pushed out of their own bucket.
            [only] => only.get_bucket(home(only)),
            shards => {
                let shard = &shards[self.shard(hash)];
                // A prefetch: the id lies near this bucket, and now comes in beside the tags.
                black_box(shard.get_bucket(home(shard)).copied());
                shard.iter_hash(hash).next()
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn search(&self, space: u32, name: &str) -> Option<(Id, &T)> {
        let key = Key::new(name);
        let hash = key.hash(space, &self.seed);
        (self.shards[self.shard(hash)].iter_hash(hash)).find_map(|&id| self.confirm(id, space, key))
    }

    #[inline(always)]
    fn confirm(&self, id: Id, space: u32, key: Key<'_>) -> Option<(Id, &T)> {
        let record = self.get(id)?;
        (record.space() == space && key.is(record.name())).then_some((id, record))
    }

    /// The name must stay as it is.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.records.get_mut(id).as_mut()
    }

    pub fn named(&self, name: &str) -> Option<&T> {
        self.find(name).map(|(_, record)| record)
    }

    pub fn id(&self, name: &str) -> Option<Id> {
        self.find(name).map(|(id, _)| id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        let slots = (0..self.end).zip(self.records.iter());
        slots.filter_map(|(id, slot)| Some((id, slot.as_ref()?)))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(_, record)| record.name())
    }

    /// Adds a record, or replaces the one of that name and returns it.
    pub fn put(&mut self, record: T) -> (Id, Option<T>) {
        if let Some((id, _)) = self.find_in(record.space(), record.name()) {
            return (id, self.records.get_mut(id).replace(record));
        }
        self.reserve(1);
        let freed = (self.end - self.len).checked_sub(1);
        let id = freed
            .and_then(|top| self.free.get(top))
            .map_or(self.end, |&id| id);
        (self.len, self.end) = (self.len + 1, self.end.max(id + 1));
        *self.records.get_mut(id) = Some(record);
        self.index(id);
        (id, None)
    }

    pub fn remove(&mut self, space: u32, name: &str) -> Option<Id> {
        let (id, record) = self.find_in(space, name)?;
        let hash = hash(record, &self.seed);
        let shard = self.shard(hash);
        let shard = Arc::make_mut(&mut Arc::make_mut(&mut self.shards)[shard]);
        shard.find_entry(hash, |&other| other == id).ok()?.remove();
        *self.records.get_mut(id) = None;
        *self.free.get_mut(self.end - self.len) = id;
        self.len -= 1;
        Some(id)
    }

    /// Makes the index large enough for that many more names.
    pub fn reserve(&mut self, more: usize) {
        let names = self.len() + more;
        let crowded = matches!(&*self.shards, [only] if names * SPARSE > only.capacity());
        if crowded || names > self.shards.len() * SHARD {
            let shards = names.div_ceil(SHARD).next_power_of_two();
            let room = if shards == 1 {
                names * SPARSE
            } else {
                names / shards
            };
            let shard = |_| Arc::new(HashTable::with_capacity(room));
            self.shards = (0..shards).map(shard).collect();
            let ids: Vec<_> = self.iter().map(|(id, _)| id).collect();
            ids.into_iter().for_each(|id| self.index(id));
        }
    }

    fn index(&mut self, id: Id) {
        let (records, seed) = (&self.records, &self.seed);
        let hash_of = |&id: &Id| {
            let record = records.get(id).and_then(Option::as_ref);
            record.map_or(0, |record| hash(record, seed))
        };
        let hash = hash_of(&id);
        let shard = self.shard(hash);
        Arc::make_mut(&mut Arc::make_mut(&mut self.shards)[shard]).insert_unique(hash, id, hash_of);
    }

    /// By the middle of the hash: hashbrown uses both of its ends.
    #[inline(always)]
    fn shard(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.shards.len() - 1)
    }
}

fn hash(record: &impl Named, seed: &Seed) -> u64 {
    Key::new(record.name()).hash(record.space(), seed)
}

/// For ids that a snapshot itself holds, which validation has shown to exist.
impl<T: Named, const N: usize> Index<Id> for Table<T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id) -> &T {
        self.get(id).expect("a snapshot holds only its own ids")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Named for String {
        fn name(&self) -> &str {
            self
        }
    }

    #[test]
    fn a_copy_is_unmoved_by_changes_and_freed_ids_return() {
        let mut table = Table::<String, 8>::default();
        (0..5000).for_each(|i| assert_eq!(table.put(i.to_string()), (i, None)));
        let copy = table.clone();
        (0..5000)
            .step_by(2)
            .for_each(|i| assert_eq!(table.remove(0, &i.to_string()), Some(i)));
        (0..2500).for_each(|i| assert_eq!(table.put(format!("new {i}")).0 % 2, 0));

        assert_eq!(
            (table.len(), table.end(), table.id("2")),
            (5000, 5000, None)
        );
        assert!(table.iter().all(|(id, name)| table.id(name) == Some(id)));
        assert!((0..5000).all(|i| copy.id(&i.to_string()) == Some(i)));
    }
}
