// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing records an unmapping, so an address changes only when it is mapped over. The time between
 * two such replacements is an era, and has a treap of mappings. Treaps share all that they have in
 * common, over eras and over forks: a node is changed in place only by the era that made it.
 */
#include "timeline/address_space.h"

#define NODES_PER_BLOCK 1024

struct node {
	struct mapping mapping;
	struct node *left, *right;
	uint64_t serial; /* grows with each mapping; its remnants keep it */
	uint32_t priority;
	uint32_t owner;
};

struct era {
	uint64_t from;
	struct node *root; /* as at the era's end */
};

struct address_space {
	GArray *eras;
	uint32_t owner; /* of the nodes that no other treap has */
};

struct space_pool {
	GPtrArray *spaces, *blocks;
	struct node *next_node, *block_end;
	GRand *random;
	uint64_t serials;
	uint32_t owners;
};

/* What a change to one treap needs. */
struct edit {
	struct space_pool *pool;
	uint32_t owner;
};

static void free_space(void *space)
{
	g_array_unref(((struct address_space *)space)->eras);
	g_free(space);
}

struct space_pool *space_pool_new(void)
{
	struct space_pool *pool = g_new0(struct space_pool, 1);

	pool->spaces = g_ptr_array_new_with_free_func(free_space);
	pool->blocks = g_ptr_array_new_with_free_func(g_free);
	pool->random = g_rand_new();
	return pool;
}

void space_pool_free(struct space_pool *pool)
{
	g_ptr_array_unref(pool->spaces);
	g_ptr_array_unref(pool->blocks);
	g_rand_free(pool->random);
	g_free(pool);
}

static struct era *era_at(const struct address_space *space, size_t index)
{
	return &g_array_index(space->eras, struct era, index);
}

static struct era *last_era(const struct address_space *space)
{
	return era_at(space, space->eras->len - 1);
}

struct address_space *address_space_new(struct space_pool *pool, struct address_space *parent)
{
	struct address_space *space = g_new(struct address_space, 1);
	struct era first = { 0, parent ? last_era(parent)->root : NULL };

	space->eras = g_array_new(FALSE, FALSE, sizeof(first));
	space->owner = ++pool->owners;
	g_array_append_val(space->eras, first);
	if (parent)
		parent->owner = ++pool->owners;
	g_ptr_array_add(pool->spaces, space);
	return space;
}

static struct node *copy_node(const struct edit *edit, const struct node *node)
{
	struct space_pool *pool = edit->pool;

	if (pool->next_node == pool->block_end) {
		pool->next_node = g_new(struct node, NODES_PER_BLOCK);
		pool->block_end = pool->next_node + NODES_PER_BLOCK;
		g_ptr_array_add(pool->blocks, pool->next_node);
	}
	*pool->next_node = *node;
	pool->next_node->owner = edit->owner;
	return pool->next_node++;
}

static struct node *new_node(const struct edit *edit, struct mapping mapping, uint64_t serial)
{
	return copy_node(edit, &(struct node){ .mapping = mapping,
					       .serial = serial,
					       .priority = g_rand_int(edit->pool->random) });
}

static struct node *writable(const struct edit *edit, struct node *node)
{
	return node->owner == edit->owner ? node : copy_node(edit, node);
}

/* Parts the mappings that start below @address from the others. */
static void split(const struct edit *edit, struct node *node, uint64_t address, struct node **below,
		  struct node **rest)
{
	while (node) {
		node = writable(edit, node);
		if (node->mapping.start < address) {
			*below = node;
			below = &node->right;
			node = node->right;
		} else {
			*rest = node;
			rest = &node->left;
			node = node->left;
		}
	}
	*below = *rest = NULL;
}

static struct node *join(const struct edit *edit, struct node *low, struct node *high)
{
	struct node *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = writable(edit, low);
			link = &(*link)->right;
			low = *link;
		} else {
			*link = writable(edit, high);
			link = &(*link)->left;
			high = *link;
		}
	}
	*link = low ? low : high;
	return root;
}

/* Narrows @around, if given, to the mapping that holds @address or to the hole that it lies in. */
static struct node *look_up(struct node *node, uint64_t address, struct mapping *around)
{
	uint64_t start = 0, end = UINT64_MAX;

	while (node && (address < node->mapping.start || address >= node->mapping.end)) {
		if (address < node->mapping.start) {
			end = node->mapping.start;
			node = node->left;
		} else {
			start = node->mapping.end;
			node = node->right;
		}
	}
	if (around) {
		around->start = MAX(around->start, node ? node->mapping.start : start);
		around->end = MIN(around->end, node ? node->mapping.end : end);
	}
	return node;
}

static bool same_contents(const struct mapping *a, const struct mapping *b)
{
	return a->file == b->file &&
	       (a->file->anonymous || a->start - a->file_offset == b->start - b->file_offset);
}

static struct mapping part_of(struct mapping mapping, uint64_t start, uint64_t end)
{
	mapping.file_offset += start - mapping.start;
	mapping.start = start;
	mapping.end = end;
	return mapping;
}

/*
 * Whether @fresh overlaps a mapping. A JIT compiler's memory is reported whole each time it grows;
 * that only extends *@oldest, or it would make an era for every page.
 */
static bool replaces(const struct node *node, const struct mapping *fresh,
		     const struct mapping **oldest)
{
	const struct mapping *old = node ? &node->mapping : NULL;

	if (!old)
		return false;
	if (old->start < fresh->end && fresh->start < old->end) {
		if (!fresh->file->anonymous || old->file != fresh->file)
			return true;
		if (old->mapped_at < (*oldest)->mapped_at)
			*oldest = old;
	}
	return (fresh->start < old->start && replaces(node->left, fresh, oldest)) ||
	       (fresh->end > old->end && replaces(node->right, fresh, oldest));
}

static struct node *insert(const struct edit *edit, struct node *root, const struct mapping *fresh)
{
	const struct node *last = look_up(root, fresh->end - 1, NULL);
	struct node *below, *covered, *above, *tail = NULL;

	if (last && last->mapping.end > fresh->end)
		tail = new_node(edit, part_of(last->mapping, fresh->end, last->mapping.end),
				last->serial);
	split(edit, root, fresh->start, &below, &above);
	split(edit, above, fresh->end, &covered, &above);
	/* split() has made this edge writable. */
	for (struct node *node = below; node; node = node->right)
		node->mapping.end = MIN(node->mapping.end, fresh->start);
	below = join(edit, below, new_node(edit, *fresh, ++edit->pool->serials));
	return join(edit, below, join(edit, tail, above));
}

void address_space_map(struct space_pool *pool, struct address_space *space,
		       const struct mapping *mapping)
{
	struct era era = { mapping->mapped_at, last_era(space)->root };
	struct node *first = look_up(era.root, mapping->start, NULL);
	const struct mapping *oldest = mapping;
	struct mapping fresh = *mapping;

	if (first && first->mapping.end >= fresh.end && same_contents(&first->mapping, &fresh)) {
		/* Other eras may share the node. To them this only weakens the evidence. */
		first->mapping.repeated = true;
		return;
	}
	if (replaces(era.root, mapping, &oldest)) {
		g_array_append_val(space->eras, era);
		space->owner = ++pool->owners;
	} else {
		fresh.mapped_at = oldest->mapped_at;
		fresh.tid = oldest->tid;
	}
	last_era(space)->root = insert(&(struct edit){ pool, space->owner }, era.root, &fresh);
}

/* The last era that began before @time, or at it too if @inclusive; else the first. */
static size_t find_era(const struct address_space *space, uint64_t time, bool inclusive)
{
	size_t low = 0, high = space->eras->len - 1;

	while (low < high) {
		size_t middle = high - (high - low) / 2;
		uint64_t from = era_at(space, middle)->from;

		if (from < time || (inclusive && from == time))
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static uint64_t serial_at(const struct address_space *space, size_t era, uint64_t address)
{
	const struct node *node = look_up(era_at(space, era)->root, address, NULL);

	return node ? node->serial : 0;
}

/* The last era up to @high in which @address has what it has in era @low. */
static size_t last_unchanged(const struct address_space *space, uint64_t address, size_t low,
			     size_t high)
{
	uint64_t serial = low < high ? serial_at(space, low, address) : 0;

	while (low < high) {
		size_t middle = high - (high - low) / 2;

		if (serial_at(space, middle, address) == serial)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

size_t address_space_find(const struct address_space *space, uint64_t address, uint64_t from,
			  uint64_t to, struct mapping *found, size_t capacity)
{
	size_t last = find_era(space, to, true), count = 0;
	struct mapping around = { .end = UINT64_MAX };

	for (size_t era = find_era(space, from, false); era <= last && count < capacity; era++) {
		const struct node *node;

		/* Mappings and holes only shrink, so their last extent held throughout. */
		era = last_unchanged(space, address, era, last);
		node = look_up(era_at(space, era)->root, address, &around);
		if (!node || node->mapping.mapped_at > to)
			continue;
		if (count && same_contents(&found[count - 1], &node->mapping))
			found[count - 1].repeated = true;
		else
			found[count++] = node->mapping;
	}
	for (size_t i = 0; i < count; i++)
		found[i] = part_of(found[i], around.start, around.end);
	return count;
}
