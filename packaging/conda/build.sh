#!/bin/sh
# conda-forge has no OTF2, Zydis or libiberty. They come from this Debian machine, as does the
# compiler that fits them, and the package carries copies of the first two.
set -eu

# shellcheck disable=SC2016 # for the loader
cmake -S . -B conda-build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" \
	-DCMAKE_BUILD_RPATH="$PREFIX/lib" -DCMAKE_INSTALL_RPATH='$ORIGIN;$ORIGIN/..'
cmake --build conda-build --target install/strip

cp /usr/share/doc/libiberty-dev/copyright "$PREFIX/share/doc/tarry/libiberty.copyright"
ldd conda-build/lib/tarry/tarry-analysis | awk '/Zydis|Zycore|trace-format2|libotf2/ { print $3 }' |
	while read -r library; do
		cp "$library" "$PREFIX/lib/tarry"
		cp "/usr/share/doc/$(dpkg-query --search "$(realpath "$library")" | cut -d: -f1)/copyright" \
			"$PREFIX/share/doc/tarry/$(basename "$library").copyright"
	done
