#!/usr/bin/perl
# Prints name, self and total seconds and calls for TAU's timers, and then for their call paths.
use strict;
my (%flat, %paths);
while (<>) {
	my ($name, $calls, $self, $total) = /^"(.*)" (\S+) \S+ (\S+) (\S+) \S+ GROUP=/ or next;
	my @steps = map { s/(?: C)? \[\{.*//r } split / => /, $name;
	my $row = (@steps > 1 ? \%paths : \%flat)->{join ' => ', @steps} //= [];
	$row->[0] += $self / 1e6;
	$row->[1] += $total / 1e6;
	$row->[2] += $calls;
}
for my $rows (\%flat, \%paths) {
	printf "%s\t%.9f\t%.9f\t%d\n", $_, @{$rows->{$_}} for keys %$rows;
}
