"""The elementwise operations, written over the operations of a program."""
