//! Keeps deeply nested configurations from overflowing the stack.

/// Parsing and walking a value recurse to a bounded depth, for which this leaves room.
const STACK_MARGIN: usize = 4 << 20;

/// Runs `work` with at least that margin free, on a new stack if need be.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_MARGIN, 8 * STACK_MARGIN, work)
}
