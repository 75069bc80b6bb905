// Written by `npm run types` from the backend's OpenAPI. Do not edit it.
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        AcceptedRun: {
            id: string;
            lab: string;
            params: components["schemas"]["Params"];
            vary: components["schemas"]["Vary"] | null;
            status: components["schemas"]["Status"];
            shared: boolean;
            alone: boolean;
            wait_s: number | null;
            created_at: string;
            started_at: string | null;
            ended_at: string | null;
            title: string;
            columns: ({
                key: string;
                label: string;
                type: "text" | "number";
                unit?: string | null;
                digits?: number | null;
                help?: string | null;
                detail?: boolean;
                noun?: string | null;
            } & {
                [key: string]: unknown;
            })[];
            chart: components["schemas"]["Chart"] | null;
            headline: string | null;
            longer: components["schemas"]["Longer"] | null;
            rows: components["schemas"]["Row"][];
            comparisons: components["schemas"]["Comparison"][];
            claims: components["schemas"]["Claim"][];
            plots: components["schemas"]["Plot"][];
            traces: components["schemas"]["Trace"][];
            trace_id: string | null;
            exported: boolean;
            links: components["schemas"]["Link"][];
            environment: {
                [key: string]: components["schemas"]["Fact"];
            };
            warnings: components["schemas"]["RunWarning"][];
            error: components["schemas"]["RunError"] | null;
            cancelled_by: components["schemas"]["CancelledBy"] | null;
            check: components["schemas"]["Check"] | null;
            cancel_token: string;
        };
        Alone: {
            alone: boolean;
        };
        Assistant: {
            id: number;
            name: string;
        };
        AssistantList: {
            assistants: components["schemas"]["Assistant"][];
        };
        AssistantRequest: {
            name: string;
        };
        Axis: {
            label: string;
            scale: "linear" | "log" | "percentile";
        } & {
            [key: string]: unknown;
        };
        Body: Record<string, never>;
        CancelRequest: {
            cancel_token?: string | null;
        };
        CancelledBy: "reader" | "instructor" | "removal";
        CancelledRun: {
            id: string;
            lab: string;
            params: components["schemas"]["Params"];
            vary: components["schemas"]["Vary"] | null;
            status: components["schemas"]["Status"];
            shared: boolean;
            alone: boolean;
            wait_s: number | null;
            created_at: string;
            started_at: string | null;
            ended_at: string | null;
            title: string;
            columns: ({
                key: string;
                label: string;
                type: "text" | "number";
                unit?: string | null;
                digits?: number | null;
                help?: string | null;
                detail?: boolean;
                noun?: string | null;
            } & {
                [key: string]: unknown;
            })[];
            chart: components["schemas"]["Chart"] | null;
            headline: string | null;
            longer: components["schemas"]["Longer"] | null;
            rows: components["schemas"]["Row"][];
            comparisons: components["schemas"]["Comparison"][];
            claims: components["schemas"]["Claim"][];
            plots: components["schemas"]["Plot"][];
            traces: components["schemas"]["Trace"][];
            trace_id: string | null;
            exported: boolean;
            links: components["schemas"]["Link"][];
            environment: {
                [key: string]: components["schemas"]["Fact"];
            };
            warnings: components["schemas"]["RunWarning"][];
            error: components["schemas"]["RunError"] | null;
            cancelled_by: components["schemas"]["CancelledBy"] | null;
            check: components["schemas"]["Check"] | null;
            ending: boolean;
        };
        Chart: {
            key: string;
            label: string;
        };
        Check: {
            passed: boolean;
            cases: components["schemas"]["CheckedCase"][];
        };
        CheckedCase: {
            id: string;
            does: string;
            fault: components["schemas"]["Fault"] | null;
            measured: string | null;
        };
        Choice: {
            value: string;
            label: string;
        };
        ChoiceParam: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            label: string;
            help: string;
            advanced?: boolean;
            type: "choice";
            choices: components["schemas"]["Choice"][];
            default: string;
        };
        Claim: {
            id: string;
            text: string;
            verdict: "held" | "did_not_hold" | "too_close";
            evidence: string;
            measured: components["schemas"]["ClaimRatio"] | null;
        } & {
            [key: string]: unknown;
        };
        ClaimRatio: {
            ratio: number;
            low: number;
            high: number;
            needs: "at_least" | "at_most";
            threshold: number;
            generator_bound: string[];
        } & {
            [key: string]: unknown;
        };
        ClaimTest: {
            metric: string;
            row: string;
            baseline: string;
            at_least?: number | null;
            at_most?: number | null;
        };
        ClassMode: "open" | "code" | "proxy" | "roster";
        ClassState: {
            mode: components["schemas"]["ClassMode"];
            title: string | null;
            description: string;
            public_url: string | null;
            paused: boolean;
            you: components["schemas"]["Identity"] | null;
        };
        Column: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            key: string;
            label: string;
            type: "text" | "number";
            unit?: string | null;
            digits?: number | null;
            help?: string | null;
            detail?: boolean;
            noun?: string | null;
        };
        Companion: {
            name: string;
            network?: components["schemas"]["Network"];
            runs_lab?: boolean;
            quota?: components["schemas"]["Quota"] | null;
            one_core?: boolean;
        };
        Compared: {
            rows?: string[] | null;
            metrics?: string[] | null;
        };
        Comparison: {
            row: string;
            baseline: string;
            metric: string;
            ratio: number;
            low: number;
            high: number;
            pairs: number;
            verdict: "better" | "worse" | "too_close";
            finding: "better" | "worse" | "equivalent" | "unresolved";
            generator_bound: string[];
        } & {
            [key: string]: unknown;
        };
        ComparisonRule: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            rows: string[];
            baseline: string;
            metric: string;
            cost?: string | null;
        };
        CompilerNote: {
            line: number;
            column: number;
            severity: "error" | "warning";
            message: string;
        };
        Container: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            name: string;
            seccomp?: components["schemas"]["Seccomp"];
            sysctls?: {
                [key: string]: components["schemas"]["Number"] | components["schemas"]["Number"][];
            };
            optional_sysctls?: string[];
        };
        CourseState: {
            mistakes: string[];
            warnings: string[];
            questions: components["schemas"]["OwnQuestion"][];
        };
        DeclaredClaim: {
            id: string;
            text: string;
            when?: {
                [key: string]: components["schemas"]["Value"] | components["schemas"]["Range"];
            };
            test?: components["schemas"]["ClaimTest"] | null;
            control?: string | null;
        };
        Draft: {
            text: string;
            runs: string[];
            version: number;
        };
        DraftRequest: {
            task: string;
            text: string;
            runs?: string[];
            version: number;
        };
        End: {
            status: components["schemas"]["Status"];
            error: components["schemas"]["RunError"] | null;
        };
        ErrorKind: "unsupported_host" | "lab_failed" | "timeout" | "internal";
        Estimates: {
            memory_bytes: components["schemas"]["Formula"];
            seconds: components["schemas"]["Formula"];
        };
        ExtraPermissions: {
            syscalls?: string[];
            capabilities?: "CAP_BPF"[];
        };
        Fact: boolean | number | string;
        Fault: {
            id: string;
            says: string;
            evidence: string;
            advice: string;
            section: string;
        };
        Formula: (number | string)[][];
        FromParam: {
            param: string;
            plus?: number;
        };
        GradesFile: {
            text: string;
            warnings: string[];
        };
        Grid: {
            assignments: components["schemas"]["GridAssignment"][];
            students: components["schemas"]["GridStudent"][];
        };
        GridAssignment: {
            id: string;
            title: string;
            due: string;
            points: number;
            tasks: components["schemas"]["GridTask"][];
        };
        GridResult: {
            tasks: components["schemas"]["Standing"][];
            total: number | null;
            receipts: string[];
        };
        GridStudent: {
            id: number;
            name: string;
            login: string | null;
            came: boolean;
            assignments: components["schemas"]["GridResult"][];
        };
        GridTask: {
            id: string;
            kind: components["schemas"]["Kind"];
            title: string;
            text: string;
            notes: string;
            points: number;
            cites: number;
        };
        HandInRequest: {
            versions?: {
                [key: string]: number;
            };
        };
        HeadlineRule: components["schemas"]["ComparisonRule"] | components["schemas"]["TextRule"];
        Health: {
            status: "ok";
            version: string;
        };
        Identity: {
            role: "student" | "assistant" | "instructor";
            name: string | null;
        };
        ImportedRoster: {
            format: string;
            added: number;
            known: number;
            absent: number;
            students: components["schemas"]["LinkedStudent"][];
        };
        IntParam: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            label: string;
            help: string;
            advanced?: boolean;
            type: "int";
            min: number;
            max: number;
            default: number;
            unit?: string | null;
        };
        JoinRequest: {
            code: string;
            name: string;
        };
        Joined: {
            token: string;
            id: number;
            name: string;
        };
        JsonObject: {
            [key: string]: unknown;
        };
        Kind: "run" | "prediction" | "written" | "code";
        Lab: {
            id: string;
            title: string;
            summary: string;
            params: {
                [key: string]: components["schemas"]["IntParam"] | components["schemas"]["ChoiceParam"];
            };
            presets: components["schemas"]["Preset"][];
            columns: components["schemas"]["Column"][];
            chart?: components["schemas"]["Chart"] | null;
            requires: components["schemas"]["Requirements"];
            allows?: components["schemas"]["ExtraPermissions"];
            limits: components["schemas"]["Limits"];
            estimates: components["schemas"]["Estimates"];
            headline?: components["schemas"]["HeadlineRule"][];
            length?: string;
            claims: components["schemas"]["DeclaredClaim"][];
            containers?: components["schemas"]["Container"][];
            companions?: components["schemas"]["Companion"][];
            available: boolean;
            reason: string | null;
            absent_presets: {
                [key: string]: string;
            };
            absent_rows: {
                [key: string]: string;
            };
        };
        Labs: {
            labs: components["schemas"]["Lab"][];
            startup?: components["schemas"]["Progress"] | null;
        };
        Latest: {
            run: components["schemas"]["Run"] | null;
            age_s: number | null;
        };
        Limits: {
            memory_mib: number;
            pids: number;
            nofile: number;
            scratch_mib?: number;
        };
        Link: {
            title: string;
            url: string;
        };
        LinkRequest: {
            student: number;
            replace?: boolean;
        };
        LinkedStudent: {
            id: number;
            name: string;
            login: string | null;
            link: string;
        };
        Links: {
            links: components["schemas"]["Link"][];
        };
        ListedRun: {
            id: string;
            lab: string;
            title: string;
            params: components["schemas"]["Params"];
            vary: components["schemas"]["Variation"] | null;
            status: components["schemas"]["Status"];
            shared: boolean;
            created_at: string;
            ended_at: string | null;
            headline: string | null;
            claims: components["schemas"]["Claim"][];
            error: components["schemas"]["RunError"] | null;
            withdrawn: boolean;
        };
        Longer: {
            param: string;
            value: number;
            enough: boolean;
        };
        Mark: {
            points: number;
            comment: string;
            by: string | null;
            at: string;
            work_at: string | null;
        };
        MarkRequest: {
            student: number;
            assignment: string;
            task: string;
            points: number | null;
            comment?: string;
            seen: string;
        };
        MergeRequest: {
            keep: number;
            drop: number;
        };
        MoveRequest: {
            front: boolean;
        };
        MyAssignment: {
            id: string;
            title: string;
            opens: string | null;
            due: string;
            is_open: boolean;
            points: number;
            total: number | null;
            text: string;
            tasks: components["schemas"]["MyTask"][];
            receipts: components["schemas"]["Receipt"][];
        };
        MyCourse: {
            assignments: components["schemas"]["MyAssignment"][];
            polls: components["schemas"]["Poll"][];
            votes: {
                [key: string]: components["schemas"]["Vote"];
            };
            takes_code: boolean;
        };
        MyTask: {
            id: string;
            kind: components["schemas"]["Kind"];
            title: string;
            text: string;
            points: number;
            cites: number;
            lab: string | null;
            params: components["schemas"]["Params"] | null;
            question: string | null;
            poll: components["schemas"]["Poll"] | null;
            exercise: string | null;
            standing: components["schemas"]["Standing"];
            work: components["schemas"]["Work"] | null;
            draft: components["schemas"]["Draft"];
            comment: string;
        };
        Named_Literal__alone___Alone_: {
            id: number;
            event: "alone";
            data: components["schemas"]["Alone"];
        };
        Named_Literal__end___End_: {
            id: number;
            event: "end";
            data: components["schemas"]["End"];
        };
        Named_Literal__links___Links_: {
            id: number;
            event: "links";
            data: components["schemas"]["Links"];
        };
        Named_Literal__queued___Queued_: {
            id: number;
            event: "queued";
            data: components["schemas"]["Queued"];
        };
        Named_Literal__sample___Sample_: {
            id: number;
            event: "sample";
            data: components["schemas"]["Sample"];
        };
        Named_Literal__shared___Shared_: {
            id: number;
            event: "shared";
            data: components["schemas"]["Shared"];
        };
        Named_Literal__started___Started_: {
            id: number;
            event: "started";
            data: components["schemas"]["Started"];
        };
        Named_Literal__summary___RunSummary_: {
            id: number;
            event: "summary";
            data: components["schemas"]["RunSummary"];
        };
        Named_Literal__waiting___Waiting_: {
            id: number;
            event: "waiting";
            data: components["schemas"]["Waiting"];
        };
        Named_Literal__warning___RunWarning_: {
            id: number;
            event: "warning";
            data: components["schemas"]["RunWarning"];
        };
        Network: "none" | "bridge" | "host" | "pasta" | "slirp4netns";
        NewAssistant: {
            id: number;
            name: string;
            link: string;
        };
        Number: number | components["schemas"]["FromParam"];
        OfferedExercise: {
            id: string;
            title: string;
            page: string;
            task: string;
            hints: string[];
            can_race: boolean;
            starter: string;
            last_run: string | null;
        };
        OfferedExercises: {
            exercises: components["schemas"]["OfferedExercise"][];
            reader_code: "off" | "owner" | "class";
            refusal: components["schemas"]["Reason"] | null;
        };
        OwnQuestion: {
            id: string;
            text: string;
            options: string[];
            answer: number | null;
            lab: string | null;
            preset: string;
        };
        Params: {
            [key: string]: components["schemas"]["Value"];
        };
        PauseRequest: {
            paused: boolean;
        };
        PersonalLink: {
            link: string;
        };
        Plot: {
            id: string;
            title: string;
            kind: "lines" | "bars";
            x: components["schemas"]["Axis"];
            y: components["schemas"]["Axis"];
            series: components["schemas"]["Series"][];
        } & {
            [key: string]: unknown;
        };
        Poll: {
            id: string;
            text: string;
            options: string[];
            answer: number | null;
            has_answer: boolean;
        };
        Polled: {
            events: components["schemas"]["PolledEvent"][];
        };
        PolledEvent: components["schemas"]["Named_Literal__queued___Queued_"] | components["schemas"]["Named_Literal__shared___Shared_"] | components["schemas"]["Named_Literal__alone___Alone_"] | components["schemas"]["Named_Literal__started___Started_"] | components["schemas"]["Named_Literal__waiting___Waiting_"] | components["schemas"]["Named_Literal__sample___Sample_"] | components["schemas"]["Named_Literal__warning___RunWarning_"] | components["schemas"]["Named_Literal__summary___RunSummary_"] | components["schemas"]["Named_Literal__links___Links_"] | components["schemas"]["Named_Literal__end___End_"];
        PredictionRequest: {
            question: string;
            choice: number;
        };
        Preset: {
            id: string;
            title: string;
            description: string;
            params: {
                [key: string]: components["schemas"]["Value"];
            };
        };
        Progress: {
            message: string;
            fraction: number | null;
        };
        QuestionRequest: {
            question: string;
        };
        Queue: {
            paused: boolean;
            slots: number;
            students: number;
            runs: components["schemas"]["QueuedRun"][];
        };
        Queued: {
            position: number;
            estimate_s: number;
            paused: boolean;
        };
        QueuedRun: {
            id: string;
            lab: string;
            title: string;
            params: components["schemas"]["Params"];
            vary: components["schemas"]["Variation"] | null;
            status: components["schemas"]["Status"];
            position: number | null;
            estimate_s: number | null;
            priority: boolean;
            moved: boolean;
            shared: boolean;
            callers: number;
            names: string[];
        };
        Quota: {
            millicores: components["schemas"]["Number"];
            period_ms?: components["schemas"]["Number"];
        };
        Range: {
            min?: number | null;
            max?: number | null;
        };
        Reason: {
            code: string;
            message: string;
            field: string | null;
            run_id?: string | null;
        };
        Receipt: {
            receipt: string;
            at: string;
            late: boolean;
            tasks: string[];
        };
        RefusalBody: {
            error: components["schemas"]["Reason"];
        };
        RemovalRequest: {
            ids: number[];
        };
        Removed: {
            removed: number;
            remains?: string | null;
        };
        Requirements: {
            kernel: string;
            io_uring: boolean;
            probe?: boolean;
        };
        RevokeRequest: {
            id: number;
        };
        RosterRequest: {
            file: string;
        };
        Row: {
            unavailable?: string;
            notes?: {
                [key: string]: string;
            };
        } & {
            [key: string]: unknown;
        };
        Run: {
            id: string;
            lab: string;
            params: components["schemas"]["Params"];
            vary: components["schemas"]["Vary"] | null;
            status: components["schemas"]["Status"];
            shared: boolean;
            alone: boolean;
            wait_s: number | null;
            created_at: string;
            started_at: string | null;
            ended_at: string | null;
            title: string;
            columns: ({
                key: string;
                label: string;
                type: "text" | "number";
                unit?: string | null;
                digits?: number | null;
                help?: string | null;
                detail?: boolean;
                noun?: string | null;
            } & {
                [key: string]: unknown;
            })[];
            chart: components["schemas"]["Chart"] | null;
            headline: string | null;
            longer: components["schemas"]["Longer"] | null;
            rows: components["schemas"]["Row"][];
            comparisons: components["schemas"]["Comparison"][];
            claims: components["schemas"]["Claim"][];
            plots: components["schemas"]["Plot"][];
            traces: components["schemas"]["Trace"][];
            trace_id: string | null;
            exported: boolean;
            links: components["schemas"]["Link"][];
            environment: {
                [key: string]: components["schemas"]["Fact"];
            };
            warnings: components["schemas"]["RunWarning"][];
            error: components["schemas"]["RunError"] | null;
            cancelled_by: components["schemas"]["CancelledBy"] | null;
            check: components["schemas"]["Check"] | null;
        };
        RunColumn: {
            key: string;
            label: string;
            type: "text" | "number";
            unit?: string | null;
            digits?: number | null;
            help?: string | null;
            detail?: boolean;
            noun?: string | null;
        };
        RunError: {
            kind: components["schemas"]["ErrorKind"];
            code: string;
            message: string;
            diagnostics: string[];
        };
        RunList: {
            runs: components["schemas"]["ListedRun"][];
            next: string | null;
        };
        RunRequest: {
            lab: string;
            params?: {
                [key: string]: unknown;
            };
            vary?: components["schemas"]["VaryRequest"] | null;
            fresh?: boolean;
            priority?: boolean;
        };
        RunSource: {
            source: string;
            compiler_output: string;
            notes: components["schemas"]["CompilerNote"][];
            output: string;
        };
        RunSummary: {
            headline: string | null;
            longer: components["schemas"]["Longer"] | null;
            vary: components["schemas"]["Vary"] | null;
            rows: components["schemas"]["Row"][];
            comparisons: components["schemas"]["Comparison"][];
            claims: components["schemas"]["Claim"][];
            plots: components["schemas"]["Plot"][];
            traces: components["schemas"]["Trace"][];
        };
        RunWarning: {
            code: string;
            message: string;
        };
        Sample: {
            name: string;
            t_s: number;
            progress: number;
            phase: "warmup" | "measure" | "sweep";
        } & {
            [key: string]: unknown;
        };
        Seccomp: "ringside" | "engine-default";
        Series: {
            name: string;
            points: [
                number,
                number
            ][];
        } & {
            [key: string]: unknown;
        };
        Shared: Record<string, never>;
        SourceRequest: {
            source: string;
            race?: boolean;
        };
        Span: {
            span_id: string;
            parent_id: string | null;
            name: string;
            service: string;
            kind: components["schemas"]["SpanKind"];
            start_us: number;
            duration_us: number;
            attributes: {
                [key: string]: components["schemas"]["Fact"];
            };
        };
        SpanKind: "client" | "server" | "internal";
        Standing: {
            state: components["schemas"]["State"];
            late: boolean;
            points: number | null;
        };
        Started: {
            estimate_s: number;
        };
        Startup: {
            startup: components["schemas"]["Progress"] | null;
        };
        State: "none" | "draft" | "to_mark" | "marked";
        Status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
        Student: {
            id: number;
            name: string;
            joined_at: string;
            runs: number;
            login: string | null;
            on_roster: boolean;
            came: boolean;
        };
        Students: {
            students: components["schemas"]["Student"][];
        };
        Submission: {
            student: number;
            name: string;
            standing: components["schemas"]["Standing"];
            work: components["schemas"]["Work"] | null;
            earlier: components["schemas"]["Work"][];
            mark: components["schemas"]["Mark"] | null;
            seen: string;
        };
        Submissions: {
            submissions: components["schemas"]["Submission"][];
        };
        Tally: {
            questions: {
                [key: string]: number[];
            };
        };
        TextRule: {
            only_when?: {
                [key: string]: components["schemas"]["Value"];
            };
            text: string;
        };
        Trace: {
            trace_id: string;
            row: string;
            spans: components["schemas"]["Span"][];
        };
        Value: number | string;
        Variation: {
            param: string;
            values: number[];
        };
        Vary: {
            param: string;
            values: number[];
            points: components["schemas"]["VaryPoint"][];
        };
        VaryPoint: {
            value: number;
            headline: string | null;
            rows: components["schemas"]["Row"][];
            comparisons: components["schemas"]["Comparison"][];
            claims: components["schemas"]["Claim"][];
            plots: components["schemas"]["Plot"][];
            environment: {
                [key: string]: components["schemas"]["Fact"];
            };
            error: components["schemas"]["RunError"] | null;
        };
        VaryRequest: {
            param: string;
            values: unknown[];
        };
        Vote: {
            choice: number | null;
            seen: boolean;
        };
        Votes: {
            questions: {
                [key: string]: components["schemas"]["Vote"];
            };
        };
        Waiting: {
            message: string;
        };
        Work: {
            at: string;
            runs: string[];
            text: string | null;
            choice: number | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type AcceptedRun = components['schemas']['AcceptedRun'];
export type Alone = components['schemas']['Alone'];
export type Assistant = components['schemas']['Assistant'];
export type AssistantList = components['schemas']['AssistantList'];
export type AssistantRequest = components['schemas']['AssistantRequest'];
export type Axis = components['schemas']['Axis'];
export type Body = components['schemas']['Body'];
export type CancelRequest = components['schemas']['CancelRequest'];
export type CancelledBy = components['schemas']['CancelledBy'];
export type CancelledRun = components['schemas']['CancelledRun'];
export type Chart = components['schemas']['Chart'];
export type Check = components['schemas']['Check'];
export type CheckedCase = components['schemas']['CheckedCase'];
export type Choice = components['schemas']['Choice'];
export type ChoiceParam = components['schemas']['ChoiceParam'];
export type Claim = components['schemas']['Claim'];
export type ClaimRatio = components['schemas']['ClaimRatio'];
export type ClaimTest = components['schemas']['ClaimTest'];
export type ClassMode = components['schemas']['ClassMode'];
export type ClassState = components['schemas']['ClassState'];
export type Column = components['schemas']['Column'];
export type Companion = components['schemas']['Companion'];
export type Compared = components['schemas']['Compared'];
export type Comparison = components['schemas']['Comparison'];
export type ComparisonRule = components['schemas']['ComparisonRule'];
export type CompilerNote = components['schemas']['CompilerNote'];
export type Container = components['schemas']['Container'];
export type CourseState = components['schemas']['CourseState'];
export type DeclaredClaim = components['schemas']['DeclaredClaim'];
export type Draft = components['schemas']['Draft'];
export type DraftRequest = components['schemas']['DraftRequest'];
export type End = components['schemas']['End'];
export type ErrorKind = components['schemas']['ErrorKind'];
export type Estimates = components['schemas']['Estimates'];
export type ExtraPermissions = components['schemas']['ExtraPermissions'];
export type Fact = components['schemas']['Fact'];
export type Fault = components['schemas']['Fault'];
export type Formula = components['schemas']['Formula'];
export type FromParam = components['schemas']['FromParam'];
export type GradesFile = components['schemas']['GradesFile'];
export type Grid = components['schemas']['Grid'];
export type GridAssignment = components['schemas']['GridAssignment'];
export type GridResult = components['schemas']['GridResult'];
export type GridStudent = components['schemas']['GridStudent'];
export type GridTask = components['schemas']['GridTask'];
export type HandInRequest = components['schemas']['HandInRequest'];
export type HeadlineRule = components['schemas']['HeadlineRule'];
export type Health = components['schemas']['Health'];
export type Identity = components['schemas']['Identity'];
export type ImportedRoster = components['schemas']['ImportedRoster'];
export type IntParam = components['schemas']['IntParam'];
export type JoinRequest = components['schemas']['JoinRequest'];
export type Joined = components['schemas']['Joined'];
export type JsonObject = components['schemas']['JsonObject'];
export type Kind = components['schemas']['Kind'];
export type Lab = components['schemas']['Lab'];
export type Labs = components['schemas']['Labs'];
export type Latest = components['schemas']['Latest'];
export type Limits = components['schemas']['Limits'];
export type Link = components['schemas']['Link'];
export type LinkRequest = components['schemas']['LinkRequest'];
export type LinkedStudent = components['schemas']['LinkedStudent'];
export type Links = components['schemas']['Links'];
export type ListedRun = components['schemas']['ListedRun'];
export type Longer = components['schemas']['Longer'];
export type Mark = components['schemas']['Mark'];
export type MarkRequest = components['schemas']['MarkRequest'];
export type MergeRequest = components['schemas']['MergeRequest'];
export type MoveRequest = components['schemas']['MoveRequest'];
export type MyAssignment = components['schemas']['MyAssignment'];
export type MyCourse = components['schemas']['MyCourse'];
export type MyTask = components['schemas']['MyTask'];
export type NamedLiteralAloneAlone = components['schemas']['Named_Literal__alone___Alone_'];
export type NamedLiteralEndEnd = components['schemas']['Named_Literal__end___End_'];
export type NamedLiteralLinksLinks = components['schemas']['Named_Literal__links___Links_'];
export type NamedLiteralQueuedQueued = components['schemas']['Named_Literal__queued___Queued_'];
export type NamedLiteralSampleSample = components['schemas']['Named_Literal__sample___Sample_'];
export type NamedLiteralSharedShared = components['schemas']['Named_Literal__shared___Shared_'];
export type NamedLiteralStartedStarted = components['schemas']['Named_Literal__started___Started_'];
export type NamedLiteralSummaryRunSummary = components['schemas']['Named_Literal__summary___RunSummary_'];
export type NamedLiteralWaitingWaiting = components['schemas']['Named_Literal__waiting___Waiting_'];
export type NamedLiteralWarningRunWarning = components['schemas']['Named_Literal__warning___RunWarning_'];
export type Network = components['schemas']['Network'];
export type NewAssistant = components['schemas']['NewAssistant'];
export type Number = components['schemas']['Number'];
export type OfferedExercise = components['schemas']['OfferedExercise'];
export type OfferedExercises = components['schemas']['OfferedExercises'];
export type OwnQuestion = components['schemas']['OwnQuestion'];
export type Params = components['schemas']['Params'];
export type PauseRequest = components['schemas']['PauseRequest'];
export type PersonalLink = components['schemas']['PersonalLink'];
export type Plot = components['schemas']['Plot'];
export type Poll = components['schemas']['Poll'];
export type Polled = components['schemas']['Polled'];
export type PolledEvent = components['schemas']['PolledEvent'];
export type PredictionRequest = components['schemas']['PredictionRequest'];
export type Preset = components['schemas']['Preset'];
export type Progress = components['schemas']['Progress'];
export type QuestionRequest = components['schemas']['QuestionRequest'];
export type Queue = components['schemas']['Queue'];
export type Queued = components['schemas']['Queued'];
export type QueuedRun = components['schemas']['QueuedRun'];
export type Quota = components['schemas']['Quota'];
export type Range = components['schemas']['Range'];
export type Reason = components['schemas']['Reason'];
export type Receipt = components['schemas']['Receipt'];
export type RefusalBody = components['schemas']['RefusalBody'];
export type RemovalRequest = components['schemas']['RemovalRequest'];
export type Removed = components['schemas']['Removed'];
export type Requirements = components['schemas']['Requirements'];
export type RevokeRequest = components['schemas']['RevokeRequest'];
export type RosterRequest = components['schemas']['RosterRequest'];
export type Row = components['schemas']['Row'];
export type Run = components['schemas']['Run'];
export type RunColumn = components['schemas']['RunColumn'];
export type RunError = components['schemas']['RunError'];
export type RunList = components['schemas']['RunList'];
export type RunRequest = components['schemas']['RunRequest'];
export type RunSource = components['schemas']['RunSource'];
export type RunSummary = components['schemas']['RunSummary'];
export type RunWarning = components['schemas']['RunWarning'];
export type Sample = components['schemas']['Sample'];
export type Seccomp = components['schemas']['Seccomp'];
export type Series = components['schemas']['Series'];
export type Shared = components['schemas']['Shared'];
export type SourceRequest = components['schemas']['SourceRequest'];
export type Span = components['schemas']['Span'];
export type SpanKind = components['schemas']['SpanKind'];
export type Standing = components['schemas']['Standing'];
export type Started = components['schemas']['Started'];
export type Startup = components['schemas']['Startup'];
export type State = components['schemas']['State'];
export type Status = components['schemas']['Status'];
export type Student = components['schemas']['Student'];
export type Students = components['schemas']['Students'];
export type Submission = components['schemas']['Submission'];
export type Submissions = components['schemas']['Submissions'];
export type Tally = components['schemas']['Tally'];
export type TextRule = components['schemas']['TextRule'];
export type Trace = components['schemas']['Trace'];
export type Value = components['schemas']['Value'];
export type Variation = components['schemas']['Variation'];
export type Vary = components['schemas']['Vary'];
export type VaryPoint = components['schemas']['VaryPoint'];
export type VaryRequest = components['schemas']['VaryRequest'];
export type Vote = components['schemas']['Vote'];
export type Votes = components['schemas']['Votes'];
export type Waiting = components['schemas']['Waiting'];
export type Work = components['schemas']['Work'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
