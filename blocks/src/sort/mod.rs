//! Keys, entries, and their sort by one block.
