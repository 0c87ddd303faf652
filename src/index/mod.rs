#[derive(Clone, Default)]
pub(crate) struct Index;
impl Index {
    pub fn forget(&mut self, _: u32) {}
}
