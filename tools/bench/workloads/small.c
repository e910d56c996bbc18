/* Little enough that most of the compiler's trace is from code that runs only a few times. */
struct node {
	struct node *next;
	int key;
};

struct node *insert(struct node *list, struct node *fresh)
{
	struct node **link = &list;

	while (*link && (*link)->key < fresh->key)
		link = &(*link)->next;
	fresh->next = *link;
	*link = fresh;
	return list;
}

unsigned int checksum(const unsigned char *bytes, unsigned long size)
{
	unsigned int sum = ~0u;

	while (size--) {
		sum ^= *bytes++;
		for (int bit = 0; bit < 8; bit++)
			sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
	}
	return ~sum;
}

void multiply(int size, const double *left, const double *right, double *product)
{
	for (int row = 0; row < size; row++)
		for (int column = 0; column < size; column++)
			for (int i = 0; i < size; i++)
				product[row * size + column] +=
					left[row * size + i] * right[i * size + column];
}

long evaluate(const char *text)
{
	long stack[16];
	int depth = 0;

	for (; *text; text++) {
		switch (*text) {
		case '0' ... '9':
			stack[depth++] = *text - '0';
			break;
		case '+':
			depth--;
			stack[depth - 1] += stack[depth];
			break;
		case '*':
			depth--;
			stack[depth - 1] *= stack[depth];
			break;
		case '/':
			depth--;
			stack[depth - 1] /= stack[depth];
			break;
		case '~':
			stack[depth - 1] = -stack[depth - 1];
			break;
		}
	}
	return depth ? stack[depth - 1] : 0;
}

int distance(const char *from, int from_size, const char *to, int to_size, int *row)
{
	for (int k = 0; k <= to_size; k++)
		row[k] = k;
	for (int i = 0; i < from_size; i++) {
		int diagonal = row[0]++;

		for (int k = 0; k < to_size; k++) {
			int changed = diagonal + (from[i] != to[k]);
			int moved = 1 + (row[k] < row[k + 1] ? row[k] : row[k + 1]);

			diagonal = row[k + 1];
			row[k + 1] = changed < moved ? changed : moved;
		}
	}
	return row[to_size];
}
