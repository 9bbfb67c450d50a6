/* BBC micro:bit: a Cortex-M0 with 16 KiB of RAM. The stack comes first, so an overflow faults. */
MEMORY {
    FLASH     : ORIGIN = 0x00000000, LENGTH = 224K
    PARTITION : ORIGIN = 0x00038000, LENGTH = 32K
    RAM       : ORIGIN = 0x20000000, LENGTH = 5K
    SPARE     : ORIGIN = 0x20001400, LENGTH = 11K
}
INCLUDE regions.x
