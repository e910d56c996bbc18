// SPDX-License-Identifier: GPL-2.0-only
/*
 * GLib is not instrumented, so ThreadSanitizer sees neither its locks nor the use of its
 * containers. These wrappers tell it of both. mk/check.mk names each for the linker.
 */
#include <glib.h>

#define PAUSES 6
#define PAUSE_MICROSECONDS 10000

static _Thread_local unsigned int unlocks;

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_read1(void *address);
void __tsan_write1(void *address);
const char *__tsan_default_suppressions(void);

void __real_g_mutex_lock(GMutex *mutex), __wrap_g_mutex_lock(GMutex *mutex);
void __real_g_mutex_unlock(GMutex *mutex), __wrap_g_mutex_unlock(GMutex *mutex);
void __real_g_cond_wait(GCond *cond, GMutex *mutex), __wrap_g_cond_wait(GCond *cond, GMutex *mutex);

void __wrap_g_mutex_lock(GMutex *mutex)
{
	__real_g_mutex_lock(mutex);
	__tsan_acquire(mutex);
}

/*
 * A test's jobs are so short that one thread may finish its own before the next takes one, and the
 * queue's lock would then hide any race between them. So a thread pauses at its first unlocks,
 * and again after it has started another.
 */
void __wrap_g_mutex_unlock(GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_mutex_unlock(mutex);
	if (unlocks++ < PAUSES)
		g_usleep(PAUSE_MICROSECONDS);
}

GThread *__real_g_thread_try_new(const char *name, GThreadFunc run, void *data, GError **error);
GThread *__wrap_g_thread_try_new(const char *name, GThreadFunc run, void *data, GError **error);

GThread *__wrap_g_thread_try_new(const char *name, GThreadFunc run, void *data, GError **error)
{
	unlocks = 0;
	return __real_g_thread_try_new(name, run, data, error);
}

void __wrap_g_cond_wait(GCond *cond, GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_cond_wait(cond, mutex);
	__tsan_acquire(mutex);
}

gboolean __real_g_once_init_enter(void *location), __wrap_g_once_init_enter(void *location);
void __real_g_once_init_leave(void *location, gsize value),
	__wrap_g_once_init_leave(void *location, gsize value);

gboolean __wrap_g_once_init_enter(void *location)
{
	gboolean is_first = __real_g_once_init_enter(location);

	__tsan_acquire(location);
	return is_first;
}

void __wrap_g_once_init_leave(void *location, gsize value)
{
	__tsan_release(location);
	__real_g_once_init_leave(location, value);
}

/* A call counts as a read or a write of the container's first byte. */
#define ACCESS(access, type, name, parameters, arguments)                                          \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters;                                                             \
	type __wrap_##name parameters                                                              \
	{                                                                                          \
		__tsan_##access##1(container);                                                     \
		return __real_##name arguments;                                                    \
	}

ACCESS(read, void *, g_hash_table_lookup, (GHashTable * container, const void *key),
       (container, key))
ACCESS(write, gboolean, g_hash_table_insert, (GHashTable * container, void *key, void *value),
       (container, key, value))
ACCESS(write, gboolean, g_hash_table_add, (GHashTable * container, void *key), (container, key))
ACCESS(write, void, g_ptr_array_add, (GPtrArray * container, void *item), (container, item))
ACCESS(write, GArray *, g_array_append_vals, (GArray * container, const void *items, guint count),
       (container, items, count))

/* What GLib does under its own locks stays out of sight. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void)
{
	return "called_from_lib:libglib-2.0.so\n";
}
