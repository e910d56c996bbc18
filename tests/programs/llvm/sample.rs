// SPDX-License-Identifier: GPL-2.0-only
fn pick<T: PartialOrd>(a: T, b: T) -> T {
    if a < b {
        b
    } else {
        a
    }
}

#[allow(dead_code)]
fn unused() -> u32 {
    7
}

fn main() {
    let mut total = 0;
    let double = |x: u32| x * 2;

    for i in 0..5 {
        total += match i % 3 {
            0 => pick(i, 2),
            1 => double(i),
            _ => pick(0.5, 1.5) as u32,
        };
    }
    println!("{}", total);
}
