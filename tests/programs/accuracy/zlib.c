// SPDX-License-Identifier: GPL-2.0-only
/* Compresses made-up text with several of zlib's settings, and reads it back, once damaged. */
#include <string.h>

#include <zlib.h>

#define SIZE 70000

static unsigned char text[SIZE], packed[2 * SIZE], unpacked[SIZE];

static void make_text(void)
{
	static const char *const words[] = { "trace ", "packet ", "branch ", "aaaaaaaa", "\n" };
	unsigned int state = 1;

	for (size_t at = 0; at < SIZE - 16;) {
		state = state * 1103515245 + 12345;
		if (state >> 28)
			at = (unsigned char *)stpcpy((char *)text + at, words[(state >> 16) % 5]) -
			     text;
		else
			text[at++] = state >> 8;
	}
}

static size_t pack(int level, int window, int strategy)
{
	z_stream stream = { .next_in = text,
			    .avail_in = SIZE / 2,
			    .next_out = packed,
			    .avail_out = sizeof(packed) };

	deflateInit2(&stream, level, Z_DEFLATED, window, 8, strategy);
	deflate(&stream, Z_SYNC_FLUSH);
	stream.avail_in = SIZE / 2;
	deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	return stream.total_out;
}

static int unpack(size_t size, size_t step)
{
	z_stream stream = { .next_in = packed, .next_out = unpacked, .avail_out = SIZE };
	int status = inflateInit2(&stream, 47);

	while (status == Z_OK && stream.total_in < size) {
		stream.avail_in = size - stream.total_in < step ? size - stream.total_in : step;
		status = inflate(&stream, Z_NO_FLUSH);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END && !memcmp(text, unpacked, SIZE);
}

int main(void)
{
	int good = 1;
	size_t size;

	make_text();
	good &= unpack(pack(0, 15, Z_DEFAULT_STRATEGY), 5000);
	good &= unpack(pack(1, 31, Z_FIXED), 7);
	good &= unpack(pack(6, 12, Z_RLE), 300);
	size = pack(9, 15, Z_DEFAULT_STRATEGY);
	good &= unpack(size, size);
	packed[size / 3] ^= 0x55;
	return !good || unpack(size, size);
}
