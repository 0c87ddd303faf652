//! An endless array whose copies share what they have not changed.

use std::sync::Arc;

use super::Id;

/// Two levels deep, so that a read is two loads, and a change copies one chunk of `N` values and
/// one pointer for each other chunk. A slot that was never written holds the default.
#[derive(Clone)]
pub(crate) struct Slots<T, const N: usize> {
    chunks: Arc<[Arc<[T; N]>]>,
}

impl<T, const N: usize> Default for Slots<T, N> {
    fn default() -> Self {
        Self {
            chunks: Arc::default(),
        }
    }
}

impl<T: Clone + Default, const N: usize> Slots<T, N> {
    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&T> {
        let chunk = self.chunks.get(id as usize / N)?;
        Some(&chunk[id as usize % N])
    }

    pub fn get_mut(&mut self, id: Id) -> &mut T {
        let chunk = id as usize / N;
        if chunk >= self.chunks.len() {
            self.grow(chunk + 1 + chunk / 8);
        }
        &mut Arc::make_mut(&mut Arc::make_mut(&mut self.chunks)[chunk])[id as usize % N]
    }

    #[cold]
    fn grow(&mut self, chunks: usize) {
        let blank = Arc::new(std::array::from_fn(|_| T::default()));
        let grown = self.chunks.iter().cloned().chain(std::iter::repeat(blank));
        self.chunks = grown.take(chunks).collect();
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}
