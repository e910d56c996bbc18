// SPDX-License-Identifier: GPL-2.0-only
#include "info/survey.h"

#include "pt/packet.h"

static void check_packets(struct packet_reader reader, struct loss *loss)
{
	while (reader.offset < reader.size) {
		enum packet_type type = packet_next(&reader).type;

		if (type == PACKET_OVF)
			loss_add(loss, LOSS_OVERFLOW, 1, 0);
		if (type == PACKET_INVALID)
			loss_add(loss, LOSS_BAD_PACKET, 1, reader.size - reader.offset);
		if (type == PACKET_INVALID || type == PACKET_INCOMPLETE)
			return;
	}
}

static void check_slice(const struct slice *slice, struct loss *loss)
{
	for (size_t start = 0, end; start < slice->size; start = end) {
		end = psb_find(slice->data, slice->size, start + PSB_SIZE);
		check_packets((struct packet_reader){ slice->data, end, .offset = start }, loss);
	}
}

struct ptcov_counts *survey_slicer(struct slicer *slicer, struct block_survey *blocks,
				   GError **error)
{
	AUTO(ptcov_counts) counts = counts_new();
	struct slicer_totals totals;
	int status;

	while ((status = slicer_read(slicer, error)) > 0) {
		slicer_advance(slicer);
		for (struct slice *slice; (slice = slicer_next_slice(slicer)); slice_free(slice)) {
			check_slice(slice, &counts->loss);
			if (blocks)
				block_survey_add(blocks, slice);
		}
	}
	if (status < 0)
		return NULL;
	slicer_totals(slicer, &totals);
	counts->trace_bytes = totals.trace_bytes;
	counts->watch = totals.watch;
	loss_add_all(&counts->loss, &totals.loss);
	return g_steal_pointer(&counts);
}
