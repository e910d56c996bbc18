/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_SPARE_H
#define PTCOV_BASE_SPARE_H

#include "base/file.h"

#define spare_input(input, output, error) output_must_differ(output, input, error)

#endif /* PTCOV_BASE_SPARE_H */
