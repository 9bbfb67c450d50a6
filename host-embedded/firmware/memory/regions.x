_partition_start = ORIGIN(PARTITION);
_partition_end = ORIGIN(PARTITION) + LENGTH(PARTITION);
_spare_start = ORIGIN(SPARE);
_spare_end = ORIGIN(SPARE) + LENGTH(SPARE);
