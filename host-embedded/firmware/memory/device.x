/* cortex-m-rt includes this file for a board's interrupts. Only the MPS2's first timer has a handler. */
PROVIDE(TIMER0 = DefaultHandler);
