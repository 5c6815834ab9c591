//! Messages from a block to its neighbour.
