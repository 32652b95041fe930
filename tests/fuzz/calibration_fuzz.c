/* SPDX-License-Identifier: BSD-3-Clause */
#include <math.h>
#include <string.h>

#include "post/calibrate/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_t *json = json_loadb((const char *)data, size, 0, NULL);
	AUTO_ARENA struct arena arena = {};
	struct calibration calibration;

	if (json && !calibration_from_json(&calibration, json, &arena)) {
		struct calibration_point point =
			calibration_at(&calibration, (calibration_cores(&calibration) + 1) / 2);

		if (!isnormal(calibration_bandwidth(&point)) || !isnormal(point.peaks[0]) ||
		    strchr(store_file_name(&calibration, &arena), '/'))
			abort();
		json_decref(calibration_to_json(&calibration));
	}
	json_decref(json);
	return 0;
}
