import sys

from imgspider.cli import main

sys.exit(main())
