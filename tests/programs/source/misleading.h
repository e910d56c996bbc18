struct state {
	int *flags;
	long v[8];
};

int note(int value);
void fail(void);
int *allocate(void);
int find_exact(void *table, const char *name);
int find_loose(void *table, const char *name);

int factorial(int n);
int look_up(void *table, int exact);
long finish(struct state *state, int rounds);
void check_creation(void);
int position(const char *const *names, const char *name);
