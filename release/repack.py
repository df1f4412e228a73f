"""Compresses the package that is its argument again. libdeflate makes a gzip file that is 3% smaller than zlib's."""

import gzip
import sys
from pathlib import Path

import deflate

HIGHEST_LEVEL = 12

package = Path(sys.argv[1])
package.write_bytes(deflate.gzip_compress(gzip.decompress(package.read_bytes()), HIGHEST_LEVEL))
