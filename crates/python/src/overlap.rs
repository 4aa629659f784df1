//! Finds the outputs of a batch that share memory with another item, since items run at the same time.

use crate::view::{Stack, View};

/// The memory of an array: rows of `row_len` bytes, `row_stride` apart, within `start..end`.
///
/// Host and GPU addresses can be compared, as CUDA keeps them in one address space.
#[derive(Clone, Copy)]
pub struct Region {
    item: usize,
    is_output: bool,
    start: usize,
    end: usize,
    row_len: usize,
    row_stride: usize,
}

impl Region {
    pub fn new(item: usize, view: &View, is_output: bool) -> Self {
        let layout = view.layout;
        let lengths = [layout.height, layout.width, layout.channels];
        let reach: [isize; 3] = std::array::from_fn(|axis| layout.strides[axis] * (lengths[axis] - 1).cast_signed());
        let start = view.first.addr().wrapping_add_signed(reach.iter().map(|&bytes| bytes.min(0)).sum());
        let row_len = reach[1].unsigned_abs() + reach[2].unsigned_abs() + layout.sample.size();
        let end = start + reach[0].unsigned_abs() + row_len;
        // A single row repeats at any stride.
        let row_stride = if layout.height == 1 { 0 } else { layout.strides[0].unsigned_abs() };
        Self { item, is_output, start, end, row_len, row_stride }
    }

    /// Whether `later`, which starts within this region, may share a byte with it.
    ///
    /// Tiles of one array interleave without touching when they lie in different columns.
    fn may_touch(&self, later: &Self) -> bool {
        let stride = self.row_stride.max(later.row_stride);
        if stride == 0 || [self, later].iter().any(|region| region.row_stride % stride != 0) {
            return true;
        }
        let column = (later.start - self.start) % stride;
        column < self.row_len || column + later.row_len > stride
    }
}

/// Whether it is plain, without a look at each item, that the maps of the stack `out` disturb neither each other
/// nor another item's `inputs`. Those are stacks as long, or arrays that all items share.
pub fn are_plainly_apart(out: &View, inputs: &[View]) -> bool {
    let Some(Stack { len: len @ 2.., stride }) = out.stack else { return true };
    let ends = |view: &View| [0, len - 1].map(|index| Region::new(index, &view.item(index), false));
    let span = |[first, last]: [Region; 2]| (first.start.min(last.start), first.end.max(last.end));
    let (maps, (start, end)) = (ends(out), span(ends(out)));
    // All that item 0 uses among the maps. What the other items use is the same, moved on by `stride`.
    let (mut hull, mut has_common_rows) = (maps[0], true);
    for input in inputs {
        let (input_start, input_end) = span(ends(input));
        if input_end <= start || end <= input_start {
            continue;
        }
        if input.stack.is_none_or(|stack| stack.stride != stride) {
            return false;
        }
        let [own, _] = ends(input);
        has_common_rows &= (own.start, own.row_stride) == (hull.start, hull.row_stride);
        (hull.start, hull.end) = (hull.start.min(own.start), hull.end.max(own.end));
        hull.row_len = hull.row_len.max(own.row_len);
    }
    let step = stride.unsigned_abs();
    let lie_side_by_side = has_common_rows && hull.row_len <= step && len * step <= hull.row_stride;
    hull.end - hull.start <= step || lie_side_by_side
}

/// Pairs of an item that must not write its output, and the item that it would disturb.
pub fn conflicts(mut regions: Vec<Region>) -> Vec<(usize, usize)> {
    regions.sort_by_key(|region| region.start);
    let mut conflicts = Vec::new();
    // A sweep over addresses. Inputs are kept apart, because any number of them may overlap each other.
    let (mut inputs, mut outputs) = (Vec::<Region>::new(), Vec::<Region>::new());
    for region in regions {
        let clashes = |open: &Region| open.item != region.item && open.may_touch(&region);
        outputs.retain(|open| open.end > region.start);
        if region.is_output {
            inputs.retain(|open| open.end > region.start);
            match inputs.iter().chain(&outputs).find(|open| clashes(open)) {
                Some(other) => conflicts.push((region.item, other.item)),
                None => outputs.push(region),
            }
        } else {
            conflicts.extend(outputs.extract_if(.., |open| clashes(open)).map(|output| (output.item, region.item)));
            inputs.push(region);
        }
    }
    conflicts
}
