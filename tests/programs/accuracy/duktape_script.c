// SPDX-License-Identifier: GPL-2.0-only
/* Runs a script in the Duktape JavaScript engine. */
#include <duktape.h>
#include <sys/mman.h>

#define ARENA_ADDRESS 0x10000000
#define ARENA_SIZE (64 << 20)

static const char script[] =
	"function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
	"var seen = {}, list = [];"
	"for (var i = 0; i < 30; i++) { seen['k' + i % 7] = i / 3; list.push(fib(i % 9)); }"
	"var text = JSON.stringify({ seen: seen, list: list, s: 'a\\u00e9\\n' }, null, 1);"
	"var back = JSON.parse(text); for (var key in back.seen) delete seen[key];"
	"text.replace(/(\\d+)\\.(\\d{2})\\d*/g, '$2,$1').split(/\\s+/).join('-').toUpperCase();"
	"list.map(function (x) { return x << 2 ^ 5; }).filter(Boolean).slice(3).reverse();"
	"try { null.x; } catch (e) { String(e); } finally { i = typeof e; }"
	"switch (i) { case 'x': break; default: encodeURIComponent(text); }"
	"Object.defineProperty(seen, 'p', { get: function () { return 1e21; } });"
	"new Uint16Array(list).subarray(2)[1] + seen.p.toString(7) + (0.1).toFixed(5);"
	"CBOR.decode(CBOR.encode(back)); Duktape.enc('base64', text); Duktape.gc();";

/* Duktape seeds its hashes with addresses, so both builds must get the same ones. */
static void *resize(void *context, void *old, size_t size)
{
	char **top = context;
	size_t *block = (size_t *)*top + 2;

	block[-1] = size;
	*top = (char *)block + (size + 15) / 16 * 16;
	if (old)
		memcpy(block, old, size < ((size_t *)old)[-1] ? size : ((size_t *)old)[-1]);
	return block;
}

static void *allocate(void *context, size_t size)
{
	return resize(context, NULL, size);
}

static void release(void *context, void *block)
{
	(void)context;
	(void)block;
}

int main(void)
{
	char *top = mmap((void *)ARENA_ADDRESS, ARENA_SIZE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	duk_context *heap = duk_create_heap(allocate, resize, release, &top, NULL);
	int status = duk_peval_string(heap, script);

	duk_destroy_heap(heap);
	return status;
}
