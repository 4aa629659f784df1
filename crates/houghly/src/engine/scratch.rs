//! Memory that is kept from call to call, found by its type so that the engine need know no stage or detector.

use std::any::Any;

/// One value of each type that has been asked for.
#[derive(Default)]
pub(crate) struct Scratch(Vec<Box<dyn Any + Send>>);

impl Scratch {
    pub fn get<T: Any + Send + Default>(&mut self) -> &mut T {
        let index = self.index_of::<T>();
        self.0[index].downcast_mut().expect("found by its type")
    }

    /// Two different types at once, such as a stage's and a detector's own.
    pub fn pair<A: Any + Send + Default, B: Any + Send + Default>(&mut self) -> (&mut A, &mut B) {
        let indices = [self.index_of::<A>(), self.index_of::<B>()];
        let [a, b] = self.0.get_disjoint_mut(indices).expect("two different types");
        a.downcast_mut().zip(b.downcast_mut()).expect("found by their types")
    }

    fn index_of<T: Any + Send + Default>(&mut self) -> usize {
        self.0.iter().position(|held| held.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::<T>::default());
            self.0.len() - 1
        })
    }
}
