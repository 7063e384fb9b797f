"""All that only detectors of format 1 need. `claims.detector` alone imports it."""
