#!/usr/bin/perl
# Prints name, self and total for folded stacks.
use strict;
my (%self, %total);
while (<>) {
	my ($stack, $count) = /^(.*) (\d+)$/ or next;
	my @frames = split /;/, $stack;
	my %seen;
	$self{$frames[-1]} += $count;
	$seen{$_}++ or $total{$_} += $count for @frames;
}
printf "%s\t%d\t%d\n", $_, $self{$_}, $total{$_} for keys %total;
