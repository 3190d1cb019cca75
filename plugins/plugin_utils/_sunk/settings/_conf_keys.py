"""The keys of slurm.conf in Slurm 26.05."""

from __future__ import annotations

_words = str.split
NUMBERS = _words("""
AcctGatherNodeFreq BatchStartTimeout CompleteWait DefMemPerCPU DefMemPerNode EioTimeout EpilogMsgTime EpilogTimeout
FairShareDampeningFactor FastSchedule FirstJobId GroupUpdateForce GroupUpdateTime HealthCheckInterval
HealthCheckTimeout InactiveLimit JobCompPort JobFileAppend JobRequeue KeepAliveTime KillOnBadExit KillWait
MaxArraySize MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxNodeCount MaxStepCount
MaxTasksPerNode MessageTimeout MinJobAge OverTimeLimit PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare
PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PrologEpilogTimeout PrologTimeout
PropagatePrioProcess ResumeRate ResumeTimeout ResvOverRun ReturnToService SchedulerTimeSlice SlurmctldTimeout
SlurmdTimeout SlurmSchedLogLevel SuspendRate SuspendTimeout TCPTimeout TreeWidth UnkillableStepTimeout VSizeFactor
WaitTime
""")
_OTHERS = _words("""
AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost AccountingStorageParameters
AccountingStoragePass AccountingStorageTRES AccountingStoreFlags AccountingStoreJobComment AcctGatherEnergyType
AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType AcctGatherProfileType
AllowSpecResourcesUsage AuthAltParameters AuthInfo BcastExclude BcastParameters BurstBufferParameters
BurstBufferType CertgenType CertgenParameters CertmgrType CertmgrParameters CliFilterParameters CliFilterPlugins
CommunicationParameters CpuFreqDef CpuFreqGovernors DataParserParameters DebugFlags DependencyParameters
DisableRootJobs EnforcePartLimits EpilogSlurmctld FederationParameters GpuFreqDef GresTypes HashPlugin
HealthCheckNodeState HealthCheckProgram HttpParserType InteractiveStepOptions JobAcctGatherFrequency
JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompType
JobCompUser JobContainerType JobSubmitPlugins LaunchParameters LaunchType LicenseParameters Licenses LogTimeFormat
MailDomain MailProg MCSParameters MCSPlugin MetricsAuthUsers MetricsParameters MetricsType MpiDefault MpiParams
NamespaceType NodeFeaturesPlugins PluginDir PlugStackConfig PreemptExemptTime PreemptMode PreemptParameters
PreemptType PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags
PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin PriorityType
PriorityUsageResetPeriod PriorityWeightTRES PrivateData ProctrackType PrologFlags PrologSlurmctld
PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram ReconfigFlags RequeueExit RequeueExitHold
ResumeFailProgram ResumeProgram ResvEpilog ResvProlog RoutePlugin SallocDefaultCommand SbcastParameters
SchedulerParameters SchedulerType ScronParameters SelectType SelectTypeParameters SlurmctldDebug
SlurmctldHttpAuthParameters SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPrimaryOffProg
SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmdDebug SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters
SlurmdPidFile SlurmdSyslogDebug SlurmSchedLogFile SrunEpilog SrunPortRange SrunProlog SuspendExcNodes
SuspendExcParts SuspendExcStates SuspendProgram SuspendTime SwitchParameters SwitchType TaskEpilog TaskPlugin
TaskPluginParam TaskProlog TLSParameters TLSType TmpFS TopologyParam TopologyPlugin TrackWCKey UnkillableStepProgram
UrlParserType UsePAM X11Parameters PowerAction
""")
# The operator sets these, and Slurm's parts find each other by them.
FIXED = _words("""
AccountingStorageHost AccountingStoragePort AccountingStorageType AuthAltTypes AuthType BackupAddr BackupController
ControlAddr ControlMachine CredType CryptoType DownNodes SlurmctldAddr SlurmctldHost SlurmctldPort SlurmdPort
SlurmdSpoolDir SlurmdUser SlurmUser StateSaveLocation
""")
ELSEWHERE = {
    "ClusterName": "sunk_cluster_name",
    "PartitionName": "sunk_partitions",
    "NodeName": "sunk_node_groups",
    "NodeSet": "sunk_node_groups",
    "Prolog": "sunk_prolog",
    "Epilog": "sunk_epilog",
}
# Slurm reads them in any case.
BY_LOWER = {key.lower(): key for key in (*NUMBERS, *_OTHERS, *FIXED, *ELSEWHERE)}
