// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "api/options.h"
#include "base/text.h"

static void log_warning(const char *message, void *session)
{
	session_log(session, PTCOV_LOG_WARNING, "%s", message);
}

struct ptcov_session *ptcov_session_new(void)
{
	struct ptcov_session *session = g_new0(struct ptcov_session, 1);

	g_mutex_init(&session->log_lock);
	session->warnings = (struct warning_sink){ log_warning, session };
	session->decode.warnings = session->source.warnings = &session->warnings;
	session->decode.stop = &session->stop;
	return session;
}

void ptcov_session_free(struct ptcov_session *session)
{
	if (!session)
		return;
	image_store_free(session->store);
	session_clear_options(session);
	g_mutex_clear(&session->log_lock);
	g_free(session);
}

struct image_store *session_store(struct ptcov_session *session)
{
	if (!session->store)
		session->store = image_store_new(&session->search, &session->warnings);
	return session->store;
}

void session_log(struct ptcov_session *session, enum ptcov_log_level level, const char *format, ...)
{
	g_autofree char *message = NULL, *line = NULL;
	va_list arguments;

	if (!session->log)
		return;
	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	line = text_printable(message);
	g_mutex_lock(&session->log_lock);
	session->log(level, line, session->log_context);
	g_mutex_unlock(&session->log_lock);
}

void ptcov_session_on_log(struct ptcov_session *session,
			  void (*log)(enum ptcov_log_level level, const char *line, void *context),
			  void *context)
{
	session->log = log;
	session->log_context = context;
}

void ptcov_session_on_progress(struct ptcov_session *session,
			       void (*progress)(uint64_t done, uint64_t total, void *context),
			       void *context)
{
	session->decode.progress = progress;
	session->decode.progress_context = context;
}

void ptcov_session_stop(struct ptcov_session *session)
{
	session->stop = 1;
}

const char *ptcov_version(void)
{
	return PTCOV_VERSION;
}
