#!/bin/sh
echo "The verdict is $1."
exit "$1"
