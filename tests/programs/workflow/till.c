// SPDX-License-Identifier: GPL-2.0-only
/* Each letter of the argument picks a path. Tests find lines by the words in the comments. */
static int discount(int price)
{
	if (price > 100)	   /* test */
		return price - 10; /* large */
	return price;		   /* small */
}

static int refund(int price)
{
	int fee = price / 10; /* fee */

	return fee - price; /* refund */
}

int audit(int total);

int audit(int total)
{
	total *= 2; /* unused */
	return total;
}

int main(int argc, char **argv)
{
	int total = 0;

	for (const char *order = argv[argc - 1]; *order; order++) {
		if (*order == 'l')
			total += discount(200);
		if (*order == 's')
			total += discount(20);
		if (*order == 'r')
			total += refund(50);
	}
	return total == 1;
}
