/* With an argument, one function runs whole; without one, another. */
static int with_argument(int x)
{
	int sign;

	if (x > 0) {
		sign = 1;
	} else {
		sign = -1;
	}
	return sign;
}

static int without_argument(void)
{
	return 0;
}

int neither(void)
{
	return 3;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return with_argument(1) + with_argument(-1);
	return without_argument();
}
