#!/usr/bin/perl
# Prints name, count, total, latency and own seconds for MADNESS's tasks.
use strict;
my (%tasks, %count, %total, %delay, %self);
while (<>) {
	chomp;
	my ($thread, undef, $name, $threads, $submit, $start, $stop) = split /\t/;
	$count{$name}++;
	$total{$name} += ($stop - $start) * $threads;
	$delay{$name} += $start - $submit;
	push @{$tasks{"$ARGV $thread"}}, [$start, $stop, $name];
}
%self = %total;
for my $tasks (values %tasks) {
	my @open;
	for my $task (sort { $a->[0] <=> $b->[0] || $b->[1] <=> $a->[1] } @$tasks) {
		pop @open while @open && $open[-1][1] <= $task->[0];
		$self{$open[-1][2]} -= $task->[1] - $task->[0] if @open;
		push @open, $task;
	}
}
printf "%s\t%d\t%.9f\t%.9f\t%.9f\n", $_, $count{$_}, $total{$_}, $delay{$_} / $count{$_}, $self{$_} for keys %count;
