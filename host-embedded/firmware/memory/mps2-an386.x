/* Arm MPS2 with a Cortex-M4F. PARTITION is flash for a bundle; SPARE is RAM that programs lend to the VM. */
MEMORY {
    FLASH     : ORIGIN = 0x00000000, LENGTH = 1M
    PARTITION : ORIGIN = 0x00100000, LENGTH = 3M
    RAM       : ORIGIN = 0x20000000, LENGTH = 64K
    SPARE     : ORIGIN = 0x21000000, LENGTH = 16M
}
INCLUDE regions.x
