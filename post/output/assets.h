/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

/* The files under assets/, which embed.sh compiles in. */

extern const char asset_head_html[]; /* a format for markup(), which takes the title */
extern const char asset_page_css[];
extern const char asset_chart_css[];
