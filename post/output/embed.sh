#!/bin/sh
# Prints C source that holds each file as a string: page.css becomes asset_page_css.
set -eu

echo '#include "post/output/assets.h"'
for file; do
	echo "const char asset_$(basename "$file" | tr . _)[] = {"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	echo '0 };'
done
