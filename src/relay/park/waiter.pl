# What a parked relay's process runs: it waits for input without reading any, and then becomes the relay again.
# A shell can only wait by reading, and could lose that byte to a signal. Modules are left out to save memory.
#
# Arguments: the relay's command line. waiter.ts sets the variables.

my ($node, @arguments) = @ARGV;
my %given = %ENV;
my ($F_SETFL, $MSG_PEEK) = (4, 2);

# Descriptors up to this number stay open across exec.
$^F = 1 << 20;

# Node keeps only its lowest inherited descriptors from the servers that it starts.
my ($control, $relay_bundle, $workload_bundle, @inputs) = map {
  open(my $given, '<&=', $_);
  open(my $low, '<&', $given);
  $low;
} split / /, $given{DESCRIPTORS};
my @askers;

$SIG{$_} = sub { unlink $given{SOCKET}; exit 0 } for qw(INT TERM HUP);

sub files_have_changed {
  grep {
    my ($stamp, $file) = split /:/, $given{$_}, 2;
    join(' ', (stat $file)[1, 7, 10]) ne $stamp;
  } grep { /^FILE_/ } keys %given;
}

# True if the asker is done with. Any other request stays unread, for the relay.
sub answer {
  my ($asker) = @_;
  recv($asker, my $request, 256, $MSG_PEEK);
  return 1 if $request eq '';
  my ($operation) = $request =~ /^\{"operation":"(\w+)".*\n/;
  my $reply = $given{"REPLY_$operation"};
  return 0 if !defined $reply || files_have_changed();
  sysread($asker, $request, 256);
  fcntl($asker, $F_SETFL, 0);
  syswrite($asker, $reply);
  return 1;
}

WAIT: while (1) {
  my $ready = '';
  vec($ready, fileno $_, 1) = 1 for \*STDIN, $control, @inputs, @askers;
  my $count = select($ready, undef, undef, $given{POLL_SECONDS} || undef);
  last if $count < 0 || ($count == 0 && files_have_changed());
  my $is_ready = sub { vec($ready, fileno $_[0], 1) };
  last if grep { $is_ready->($_) } \*STDIN, @inputs;
  # A copy, as the loop would otherwise run over the very elements that it frees.
  my @ready_askers = grep { $is_ready->($_) } @askers;
  for my $asker (@ready_askers) {
    answer($asker) or last WAIT;
    @askers = grep { $_ != $asker } @askers;
    close $asker;
  }
  if ($is_ready->($control) && accept(my $asker, $control)) { push @askers, $asker }
}

sub is_new_enough {
  open(my $output, '-|', $_[0], '--version') or return 0;
  my ($major, $minor) = <$output> =~ /^v(\d+)\.(\d+)/;
  return $major * 1000 + $minor >= 20019;
}

# Node may have been upgraded meanwhile. A relative folder would let a project choose the program.
if (!-x $node) {
  my @folders = grep { m{^/} } split /:/, "$given{_PATH}:$given{_MCP_MANAGER_FALLBACK_PATH}";
  ($node) = grep { -x && is_new_enough($_) } map { "$_/node" } @folders;
}

# So may mcp-manager, or it may be gone. The relay then goes on with the code that it had.
if ((stat $given{RELAY_BUNDLE})[1] != (stat $relay_bundle)[1]) {
  @arguments = ('--eval', $given{LOADER}, $0, fileno $relay_bundle, splice(@arguments, -$given{RUN_ARGUMENT_COUNT}));
}

%ENV = map { /^_(.*)/s ? ($1 => $given{$_}) : () } keys %given;
$ENV{MCP_MANAGER_DESCRIPTORS} = join ' ', map { fileno $_ } $control, $relay_bundle, $workload_bundle, @inputs, @askers;
exec { $node } $node, @arguments;
print STDERR "mcp-manager: Node.js 20.19 or later is missing, so this connection ends.\n";
unlink $given{SOCKET};
exit 127;
