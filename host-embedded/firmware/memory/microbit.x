/* BBC micro:bit: a Cortex-M0 with 16 KiB of RAM. The stack comes first, so an overflow faults. */
MEMORY {
    FLASH     : ORIGIN = 0x00000000, LENGTH = 232K
    PARTITION : ORIGIN = 0x0003a000, LENGTH = 24K
    STACK     : ORIGIN = 0x20000000, LENGTH = 4K
    RAM       : ORIGIN = 0x20001000, LENGTH = 2560
    SPARE     : ORIGIN = 0x20001a00, LENGTH = 9728
}
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
INCLUDE regions.x
