//! The gradient of a colour image: that of whichever of its luma and its two chroma components changes most.

use super::gradient::{Gradient, Sobel};
use crate::{
    plane::{DevicePlane, Level, Plane},
    simt::Thread,
};

/// Something for each component of an image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Components<P> {
    pub luma: P,
    /// The blue and the red difference. A grey image repeats its luma here.
    pub chroma: [P; 2],
    pub is_colour: bool,
}

impl<P: Copy> Components<P> {
    pub fn grey(luma: P) -> Self {
        Self { luma, chroma: [luma; 2], is_colour: false }
    }

    /// From one or three.
    pub fn of(parts: &[P]) -> Self {
        match *parts {
            [luma, blue, red] => Self { luma, chroma: [blue, red], is_colour: true },
            _ => Self::grey(parts[0]),
        }
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        if self.is_colour { 3 } else { 1 }
    }

    /// Luma is 0. An index into an array would put it in a GPU's memory.
    #[inline(always)]
    pub fn get(&self, component: u32) -> P {
        let Self { luma, chroma: [blue, red], .. } = *self;
        match component {
            0 => luma,
            1 => blue,
            _ => red,
        }
    }
}

impl<'a, T: Level> Components<DevicePlane<'a, T>> {
    #[inline(always)]
    pub fn read(self, thread: &impl Thread) -> Components<Plane<'a, T>> {
        let Self { luma, chroma: [blue, red], is_colour } = self;
        Components { luma: luma.read(thread), chroma: [blue.read(thread), red.read(thread)], is_colour }
    }
}

/// The strongest of the three, which is the luma's where that is masked.
///
/// It points to the brighter side or, between about equally bright ones, to the redder and then the bluer. So it does
/// not turn round along an edge where another component takes over.
#[inline(always)]
pub fn strongest<V: Sobel>(luma: Gradient<V>, blue: Gradient<V>, red: Gradient<V>) -> Gradient<V> {
    let size = |gradient: Gradient<V>| gradient.dx.size() + gradient.dy.size();
    let pick = |is_first: bool, first: Gradient<V>, second: Gradient<V>| Gradient {
        dx: if is_first { first.dx } else { second.dx },
        dy: if is_first { first.dy } else { second.dy },
    };
    let chroma = pick(size(red) > size(blue), red, blue);
    let main = |gradient: Gradient<V>| if chroma.dx.size() > chroma.dy.size() { gradient.dx } else { gradient.dy };
    let (zero, rise) = (V::default(), main(luma) + (main(red) + main(blue).halved()).halved().halved());
    let opposite = Gradient { dx: zero - chroma.dx, dy: zero - chroma.dy };
    pick(size(chroma) > size(luma), pick((rise < zero) == (main(chroma) < zero), chroma, opposite), luma)
}
