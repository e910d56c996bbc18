// SPDX-License-Identifier: GPL-2.0-only
// "= N" is a line's count. The recursion makes the stack grow, which restarts descend.
package main

var table = []int{3, 4, 5}

//go:noinline
func descend(depth int) int { // = 201, no branch
	var frame [200]int
	frame[depth%200] = depth // = 201, no branch
	if depth == 0 {          // = 201
		return table[1] // = 1, no branch
	}
	return descend(depth-1) + frame[7] // = 200
}

func small(x int) int {
	return x * table[0] // = 1
}

func main() {
	total := small(descend(200)) // = 1
	if total < 0 {
		println("negative") // = 0
	}
}
