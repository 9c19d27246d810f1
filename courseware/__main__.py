from courseware.cli import main

raise SystemExit(main())
