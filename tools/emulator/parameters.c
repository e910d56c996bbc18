// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/emulator.h"
#include "emulator/settings.h"

#include <inttypes.h>
#include <string.h>

#define MAX_QUANTITY (1ULL << 48)
#define BY_SEED 2

#define FIELD(name) offsetof(struct parameters, name)

static const struct parameter {
	const char *name;
	size_t offset;
	uint64_t initial, min, max;
	const char *help;
} table[] = {
	{ "seed", FIELD(seed), 1, 0, UINT32_MAX, "seed of every random choice" },
	{ "cpus", FIELD(cpus), 4, 1, MAX_CPUS, "number of CPUs" },
	{ "model", FIELD(model), 0, 0, 0xff, "model of the family 6 CPU; 0: one that fits" },
	{ "hybrid", FIELD(hybrid), 0, 0, 1, "two kinds of core" },
	{ "cycles", FIELD(cycles), 8, 1, 16, "cycles an instruction; sets the share of MTC" },
	{ "migrate", FIELD(migrate), 20, 0, 100, "percentage of wake-ups on a random CPU" },
	{ "switch-mode", FIELD(switch_mode), SWITCHES_TASK, 0, SWITCHES_CPU_WIDE,
	  "0 none, 1 sched_switch, 2 SWITCH, 3 SWITCH_CPU_WIDE" },
	{ "reuse-pids", FIELD(reuse_pids), 0, 0, 1,
	  "a new process takes the pid of one that ended" },
	{ "interrupt-every", FIELD(interrupt_every), 50000, 0, MAX_QUANTITY,
	  "instructions between interrupts" },
	{ "switch-every", FIELD(switch_every), 500000, 0, MAX_QUANTITY,
	  "instructions between preemptions" },
	{ "sample-every", FIELD(sample_every), 20000, 1, MAX_QUANTITY,
	  "instructions between samples of a second event" },
	{ "window-every", FIELD(window_every), 0, 0, MAX_QUANTITY,
	  "bytes between snapshots or AUX samples; 0: their size" },
	{ "sample-size", FIELD(sample_size), 8192, 1024, 32768, "bytes in an AUX sample" },
	{ "overflow-every", FIELD(overflow_every), 0, 0, MAX_QUANTITY,
	  "instructions between overflows" },
	{ "truncate-every", FIELD(truncate_every), 0, 0, MAX_QUANTITY,
	  "instructions between full AUX buffers" },
	{ "lost-every", FIELD(lost_every), 0, 0, MAX_QUANTITY,
	  "instructions between LOST records" },
	{ "lose-mmap", FIELD(lose_mmap), 0, 0, MAX_QUANTITY,
	  "write LOST in place of the Nth MMAP2" },
	{ "attach-after", FIELD(attach_after), 0, 0, MAX_QUANTITY,
	  "attach as perf -p does, after so many instructions" },
	{ "kill-after", FIELD(kill_after), 0, 0, MAX_QUANTITY,
	  "kill perf after so many instructions" },
	{ "keep-returns", FIELD(keep_returns), BY_SEED, 0, BY_SEED,
	  "the return stack outlives kernel entry; 2: by seed" },
	{ "defer-tips", FIELD(defer_tips), 0, 0, 1, "hold TIPs back until their TNT is full" },
	{ "long-tnt", FIELD(long_tnt), 0, 0, 1, "TNT packets of up to 47 bits" },
	{ "all-ip-forms", FIELD(all_ip_forms), 0, 0, 1, "any IP compression that fits" },
	{ "tsx", FIELD(tsx), 0, 0, 1, "transactions that commit or abort" },
	{ "pebs", FIELD(pebs), 0, 0, 1, "BBP, BIP and BEP packets" },
	{ "trig", FIELD(trig), 0, 0, 1, "TRIG packets" },
	{ "vmx", FIELD(vmx), 0, 0, 1, "PIP, VMCS and MNT packets" },
	{ "bdm64", FIELD(bdm64), 0, 0, 1, "erratum: a wrong outcome just before a TSX abort" },
	{ "bdm70", FIELD(bdm70), 0, 0, 1, "erratum: FUP in a PSB+ just before TIP.PGE" },
	{ "skd007", FIELD(skd007), 0, 0, 1, "erratum: OVF cuts a CYC short" },
	{ "skd010", FIELD(skd010), 0, 0, 1, "erratum: no FUP after OVF" },
	{ "skl014", FIELD(skl014), 0, 0, 1, "erratum: a jump out of a filter has no address" },
	{ "apl11", FIELD(apl11), 0, 0, 1, "erratum: stray TIP.PGD after OVF" },
	{ "apl12", FIELD(apl12), 0, 0, 1, "erratum: FUP after OVF though tracing is off" },
};

bool parse_quantity(const char *text, uint64_t *value)
{
	static const char units[] = "BKMG";
	const char *unit;
	char *end;

	if (!g_ascii_isdigit(*text))
		return false;
	*value = g_ascii_strtoull(text, &end, g_str_has_prefix(text, "0x") ? 16 : 10);
	unit = *end ? strchr(units, g_ascii_toupper(*end++)) : units;
	return unit && !*end && g_uint64_checked_mul(value, *value, 1ULL << (10 * (unit - units)));
}

static bool assign(struct parameters *parameters, const char *assignment, GError **error)
{
	g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
	uint64_t value = 1;

	for (const struct parameter *parameter = table; parameter < table + G_N_ELEMENTS(table);
	     parameter++) {
		if (g_strcmp0(parameter->name, sides[0]) != 0)
			continue;
		if ((sides[1] && !parse_quantity(sides[1], &value)) || value < parameter->min ||
		    value > parameter->max)
			return fail(error, ERROR_USAGE,
				    "--set %s: give a number from %" PRIu64 " to %" PRIu64,
				    assignment, parameter->min, parameter->max);
		G_STRUCT_MEMBER(uint64_t, parameters, parameter->offset) = value;
		return true;
	}
	return fail(error, ERROR_USAGE,
		    "--set %s: no such setting; see 'ptcov-perf record --help-emulator'",
		    assignment);
}

bool parameters_parse(struct parameters *parameters, char **assignments, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
		G_STRUCT_MEMBER(uint64_t, parameters, table[i].offset) = table[i].initial;
	for (; assignments && *assignments; assignments++) {
		g_auto(GStrv) list = g_strsplit(*assignments, ",", -1);

		for (char **item = list; *item; item++)
			if (!assign(parameters, g_strstrip(*item), error))
				return false;
	}
	if (parameters->keep_returns == BY_SEED)
		parameters->keep_returns = parameters->seed & 1;
	return true;
}

void emulator_describe_parameters(GString *out)
{
	for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
		g_autofree char *name =
			g_strdup_printf("%s=%" PRIu64, table[i].name, table[i].initial);

		g_string_append_printf(out, "  %-23s %s\n", name, table[i].help);
	}
}
