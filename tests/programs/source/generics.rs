// SPDX-License-Identifier: GPL-2.0-only
// "= N" is a line's count. "maybe N" allows a blank too.
use std::fmt::Debug;

#[inline(never)]
fn show<T: Debug>(value: T) {
    println!("{:?}", value); // = 4
}

#[inline(never)]
fn pick(list: &[usize], index: usize) -> usize {
    list[index] // = 3, no branch
}

fn main() {
    let list: Vec<usize> = (0..std::env::args().count() + 2).collect();
    for index in 0..list.len() {
        show(pick(&list, index)); // = 3
    }
    if list.len() > 50 {
        show(1.5); // = 0
    }
    show("text"); // = 1
}
