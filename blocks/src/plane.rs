//! Lanes that work together without the rest of their block.
