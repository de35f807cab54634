#!/usr/bin/perl
# Prints name, count, total and running seconds for the tasks of an uncompressed Legion log.
use strict;
my (@layouts, %names, %count, %total, %inside, %kind_of);
open my $log, '<:raw', $ARGV[0] or die "$ARGV[0]: $!\n";
while (($_ = <$log>) ne "\n") {
	my ($record, $id, $items) = /^(\w+) \{id:(\d+), (.*)\}/ or next;
	my @items = map { [split /:/] } split /, /, $items;
	my %codes = (1 => 'C', 4 => 'V', 8 => 'Q<', -1 => 'Z*');
	$layouts[$id] = [$record, [map { $_->[0] } @items], join ' ', map { $codes{$_->[-1]} } @items];
}
my $data = do { local $/; <$log> };
for (my $at = 0; $at < length $data;) {
	my ($record, $fields, $template) = @{$layouts[unpack "\@$at V", $data]};
	my %field;
	(@field{@$fields}, $at) = unpack "\@$at x4 $template .*", $data;
	if ($record eq 'TaskKind') {
		$names{$field{task_id}} = $field{name};
	} elsif ($record eq 'TaskInfo') {
		$count{$field{task_id}}++;
		$total{$field{task_id}} += $field{stop} - $field{start};
		$kind_of{$field{fevent}} = $field{task_id};
	} elsif ($record eq 'RuntimeCallInfo') {
		$inside{$field{fevent}} += $field{stop} - $field{start};
	}
}
my %running = %total;
$running{$kind_of{$_}} -= $inside{$_} for keys %inside;
printf "%s\t%d\t%.9f\t%.9f\n", $names{$_}, $count{$_}, $total{$_} / 1e9, $running{$_} / 1e9 for keys %count;
