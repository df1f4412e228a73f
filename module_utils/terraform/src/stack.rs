//! Keeps deeply nested configurations from overflowing the stack.

/// The stack that is kept free for parsing and for walking a value, which recurse to a bounded depth.
const STACK_MARGIN: usize = 4 << 20;

/// Runs `work` with at least [`STACK_MARGIN`] free, on a new stack if need be.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_MARGIN, 8 * STACK_MARGIN, work)
}
