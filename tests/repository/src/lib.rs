//! Tests of the checkout itself: its manual, and the layout of its code.

#![cfg(test)]

mod layout;
mod manual;
