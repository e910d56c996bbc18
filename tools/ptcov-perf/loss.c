// SPDX-License-Identifier: GPL-2.0-only
#include "loss.h"

#include "counts/gaps.h"

static double max_loss = 100;

static gboolean set_max_loss(const char *option, const char *value, void *data G_GNUC_UNUSED,
			     GError **error)
{
	return cli_parse_percent(option, value, &max_loss, error);
}

const GOptionEntry loss_entries[] = {
	{ "max-loss", 0, 0, G_OPTION_ARG_CALLBACK, set_max_loss,
	  "Exit with 4 if more of the trace was lost", "PERCENT" },
	G_OPTION_ENTRY_NULL,
};

void loss_check(const struct ptcov_counts *counts)
{
	double lost = ptcov_counts_loss_percent(counts);

	if (lost <= max_loss)
		return;
	cli_status = STATUS_LOSS;
	cli_print("%.3g%% of the trace was lost, taking %s; --max-loss allows %g%%", lost,
		  counts_missing_shards(counts) ? "all shards to be of one size"
						: "any gap of unknown size as 16 KiB",
		  max_loss);
}
