---
dependencies:
  python: requirements.txt
  system: bindep.txt
