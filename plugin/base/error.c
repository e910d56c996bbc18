// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

GQuark ptcov_error_quark(void)
{
	return g_quark_from_static_string("ptcov-error");
}

bool fail(GError **error, enum error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(PTCOV_ERROR, code, format, arguments));
	va_end(arguments);
	return false;
}

void warning_emit(const struct warning_sink *sink, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	if (!sink || !sink->emit)
		return;
	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	sink->emit(message, sink->context);
}
