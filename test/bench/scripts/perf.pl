#!/usr/bin/perl
# Prints name, self and total seconds for perf script's samples of cpu-clock.
use strict;
my (%self, %total, %seen, $period);
while (<>) {
	if (/^\t\s*\w+ (.*?)(?:\+0x\w+)? \(/) {
		$self{$1} += $period unless %seen;
		$seen{$1}++ or $total{$1} += $period;
	} elsif (/(\d+) \S+: *$/) {
		($period, %seen) = ($1);
	}
}
printf "%s\t%.9f\t%.9f\n", $_, $self{$_} / 1e9, $total{$_} / 1e9 for keys %total;
